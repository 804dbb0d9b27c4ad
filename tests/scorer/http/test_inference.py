import base64
import json

import numpy as np
import pytest
import tritonclient.http as triton
from hypothesis import given
from hypothesis import strategies as st
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.scorer.bundles import AXIS

INFER = "/v2/models/thyroid/infer"


def infer(server, tensors, binary=True, **options):
    inputs = []
    for name, array in tensors.items():
        inputs.append(triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype)))
        inputs[-1].set_data_from_numpy(array, **{} if binary else {"binary_data": False})
    with triton.InferenceServerClient(server.address) as client:
        return client.infer("thyroid", inputs, **options)


def test_metadata_and_health(numbers):
    version = numbers.service.live.name.version
    with triton.InferenceServerClient(numbers.address) as client:
        assert client.is_server_live() and client.is_server_ready()
        assert client.is_model_ready("thyroid") and client.is_model_ready("thyroid", version)
        assert not client.is_model_ready("other") and not client.is_model_ready("thyroid", "0")
        assert client.get_server_metadata()["extensions"] == ["binary_tensor_data"]
        metadata = client.get_model_metadata("thyroid")
    assert metadata["inputs"] == [
        {"name": "features", "datatype": "FP64", "shape": [-1, 2], "parameters": {"columns": ["age", "size"]}}
    ]
    assert [each["name"] for each in metadata["outputs"]] == [
        "probabilities",
        "prediction",
        "status",
        "reason",
    ]


@pytest.mark.parametrize("binary", [True, False])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_real_client_gets_the_right_probabilities(numbers, binary, dtype):
    made = numbers.made
    result = infer(
        numbers, {"features": np.vstack([made.matrix, [460, 1]]).astype(dtype)}, binary, request_id="r1"
    )
    np.testing.assert_allclose(
        result.as_numpy("probabilities")[:-1], made.expected, atol=10 * np.finfo(dtype).eps
    )
    calls = np.where(made.expected[:, 1] >= 0.4, b"malignant", b"benign")
    assert result.as_numpy("prediction")[:-1].tolist() == calls.tolist()
    assert result.as_numpy("status")[-1] == b"unfamiliar" and b"460" in result.as_numpy("reason")[-1]
    assert (result.get_response()["id"], result.get_response()["model_version"]) == (
        "r1",
        numbers.service.live.name.version,
    )


def test_outputs_are_chosen_and_each_is_binary_or_not(numbers):
    outputs = [
        triton.InferRequestedOutput("status", binary_data=False),
        triton.InferRequestedOutput("probabilities"),
    ]
    result = infer(numbers, {"features": numbers.made.matrix[:2]}, outputs=outputs)
    assert ["data" in each for each in result.get_response()["outputs"]] == [True, False]
    np.testing.assert_allclose(result.as_numpy("probabilities"), numbers.made.expected[:2])
    with pytest.raises(InferenceServerException, match="no output 'label'"):
        infer(numbers, {"features": numbers.made.matrix}, outputs=[triton.InferRequestedOutput("label")])


def _columns(samples):
    return {
        "age": np.array([sample["age"] for sample in samples], np.int32),
        "size": np.array([[sample["size"]] for sample in samples]),
        "margin": np.array([sample["margin"] for sample in samples], object),
    }


def _intensities(samples):
    return {"intensities": np.array([sample["intensities"] for sample in samples])}


@pytest.mark.parametrize(
    ("kind", "binary", "tensors"),
    [
        ("table", True, _columns),
        ("table", False, _columns),
        (
            "omics",
            True,
            lambda samples: {"features": np.array([[*each.values()] for each in samples], float)},
        ),
        ("spectra", True, lambda samples: _intensities(samples) | {"wavenumbers": AXIS}),
        ("spectra", False, lambda samples: _intensities(samples) | {"wavenumbers": np.tile(AXIS, (3, 1))}),
        (
            "tiles",
            True,
            lambda samples: {"image": np.array([base64.b64decode(s["image"]) for s in samples], object)},
        ),
        ("tiles", False, lambda samples: {"image": np.array([each["image"] for each in samples], object)}),
    ],
)
def test_each_kind_takes_the_raw_tensors_that_it_describes(kind, binary, tensors, request):
    server = request.getfixturevalue(kind)
    sent = tensors(server.made.samples[:3])
    assert {each["name"] for each in server.get("/v2/models/thyroid").json()["inputs"]} == set(sent)
    np.testing.assert_allclose(
        infer(server, sent, binary).as_numpy("probabilities"), server.made.expected[:3]
    )


def _request(**changes):
    return {
        "inputs": [{"name": "features", "shape": [1, 2], "datatype": "FP64", "data": [50, 1.5]} | changes]
    }


def test_nested_data_and_null(numbers):
    answer = numbers.post(
        INFER, json=_request(shape=[2, 2], data=[numbers.made.matrix[0].tolist(), [50, None]])
    )
    probabilities, _, status, _ = (each["data"] for each in answer.json()["outputs"])
    assert probabilities[:2] == pytest.approx(numbers.made.expected[0]) and status[1] == "unfamiliar"


@pytest.mark.parametrize(
    ("changes", "code", "message"),
    [
        ({"data": [50]}, 400, "2 values"),
        ({"data": [50, "1"]}, 400, "type FP64"),
        ({"shape": [2, 2], "data": [[1], [2, 3, 4]]}, 400, "4 values"),
        ({"shape": [1, 3], "data": [1, 2, 3]}, 400, "[samples, 2]: 'age', 'size'"),
        ({"shape": [2**31, 2]}, 413, "too many values"),
        ({"shape": [10_001, 2], "data": [1] * 20_002}, 413, "10,000 samples"),
        ({"shape": [0, 2], "data": []}, 400, ">= 1"),
        ({"name": "input-0"}, 400, "'age'"),
        ({"datatype": "FP128"}, 400, "datatype"),
        ({"data": None, "parameters": {"binary_data_size": 16}}, 400, "2 values"),
        ({"parameters": {"binary_data_size": 16}}, 400, "both `data`"),
    ],
)
def test_refusals(numbers, changes, code, message):
    response = numbers.post(INFER, json=_request(**changes))
    assert response.status_code == code and message in response.json()["error"]


def test_infinity_is_refused(numbers):
    with pytest.raises(InferenceServerException, match="'size'"):
        infer(numbers, {"features": np.array([[50, np.inf]])})


@given(
    datatype=st.sampled_from(["FP64", "FP16", "BYTES", "BOOL"]),
    size=st.integers(0, 20),
    tail=st.binary(max_size=20),
    error=st.integers(-1, 1),
)
def test_binary_data_is_scored_only_if_every_length_agrees(numbers, datatype, size, tail, error):
    head = json.dumps(_request(datatype=datatype, data=None, parameters={"binary_data_size": size})).encode()
    headers = {"Inference-Header-Content-Length": str(len(head) + error)}
    code = numbers.post(INFER, content=head + tail, headers=headers).status_code
    assert code == 400 or (code == 200 and error == 0 and size == len(tail))
