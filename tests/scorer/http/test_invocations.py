import json

import numpy as np
import pandas as pd
import pytest

FORMS = {
    "split": lambda frame: {"dataframe_split": frame[frame.columns[::-1]].to_dict("split"), "params": {}},
    "records": lambda frame: {"dataframe_records": frame.to_dict("records")},
    "instances": lambda frame: {"instances": frame.to_dict("records")},
    "columns": lambda frame: {"inputs": frame.to_dict("list")},
    "rows": lambda frame: {"inputs": frame.to_numpy().tolist()},
}
JSON = {"Content-Type": "application/json; charset=utf-8"}


@pytest.mark.parametrize("form", FORMS)
def test_every_json_form_with_a_pandas_gap(table, form):
    frame = pd.DataFrame(table.made.samples[:4])
    frame.loc[3, "size"] = np.nan
    answer = table.post("/invocations", content=json.dumps(FORMS[form](frame)), headers=JSON).json()
    np.testing.assert_allclose(answer["predictions"][:3], table.made.expected[:3], atol=1e-12)
    assert "no value for 1 of 3 inputs" in answer["results"][3]["reason"]
    assert answer["classes"] == ["benign", "malignant"] and answer["model"]["version"]


def test_csv(table):
    text = pd.DataFrame(table.made.samples[:3]).to_csv(index=False)
    answer = table.post("/invocations", content=text, headers={"Content-Type": "text/csv"}).json()
    np.testing.assert_allclose(answer["predictions"], table.made.expected[:3], atol=1e-12)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({}, "exactly one"),
        ({"inputs": [[1, 2, "smooth"]], "instances": [[1, 2, "smooth"]]}, "exactly one"),
        ({"inputs": [[1, 2]]}, "2 values for 3 columns"),
        ({"inputs": {"age": [1], "size": [1, 2]}}, "differ in length"),
        ({"dataframe_split": {"columns": ["age", "age"], "data": [[1, 2]]}}, "twice"),
        ({"dataframe_records": []}, "no sample"),
        ({"dataframe_records": [{"id": "NaN \ud800"}]}, "cannot be read"),
    ],
)
def test_errors_have_mlflows_form(table, body, message):
    response = table.post("/invocations", content=json.dumps(body), headers=JSON)
    assert (response.status_code, response.json()["error_code"]) == (400, "BAD_REQUEST")
    assert message in response.json()["message"]


def test_other_media_types_and_ping(table):
    assert table.post("/invocations", content=b"{}").status_code == 415
    assert table.get("/ping").text == "\n"


def test_the_tracked_models_parameter_gives_the_call_or_the_whole_result(table):
    def ask(**params):
        return table.post("/invocations", json={"instances": table.made.samples[:4], "params": params}).json()

    results = ask()["results"]

    assert ask(output="prediction")["predictions"] == [each["prediction"] for each in results]
    assert [(row["status"], row["p_benign"]) for row in ask(output="results")["predictions"]] == [
        (each["status"], each["probabilities"]["benign"]) for each in results
    ]
    assert "'call'" in ask(output="call")["error"]
    assert "`outputs`" in ask(outputs="results")["error"]
