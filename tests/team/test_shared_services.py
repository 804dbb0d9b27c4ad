"""Two people, one MLflow server on PostgreSQL and S3, and a DVC remote."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from hashlib import md5
from threading import Barrier

import boto3
import httpx
import pytest

from aliquot.api import Study
from aliquot.runtime.store import files_in
from aliquot_scorer import Scorer
from tests.processes import wait_until
from tests.studies import ONE_MODEL, QUICK, aliquot, change, clinic, command, commit
from tests.team.conftest import HOST, LOGIN, SECRETS

pytestmark = [pytest.mark.services, pytest.mark.xdist_group("team")]
SCIENTIST = tuple(LOGIN.values())
COLLEAGUE = {"MLFLOW_TRACKING_USERNAME": "colleague", "MLFLOW_TRACKING_PASSWORD": "secret-of-the-colleague"}


@pytest.fixture(scope="module")
def people(lab, tmp_path_factory):
    """Two clones, which ran at the same time with different seeds, and what the runs printed."""
    home = tmp_path_factory.mktemp("team")
    first, second = home / "shared", home / "colleague"
    clinic().to_csv(home / "cohort.csv", index=False)
    aliquot("init", first, "--data", home / "cohort.csv", "--label", "diagnosis", *QUICK, *ONE_MODEL)
    command("dvc", "remote", "add", "--default", "lab", "s3://aliquot/dvc", cwd=first)
    command("dvc", "push", cwd=first, env=lab.env)
    commit(first)
    command("git", "clone", first, second)
    command("dvc", "pull", "data", cwd=second, env=lab.env)
    change(second, "validation.seed", 1)
    lab.add_scientist(*COLLEAGUE.values())
    logins = {first: LOGIN, second: COLLEAGUE}
    with ThreadPoolExecutor() as pool:
        runs = list(pool.map(lambda each: aliquot("run", cwd=each, env=lab.env | logins[each]), logins))
    commit(first)
    command("dvc", "push", cwd=first, env=lab.env)
    return first, second, "".join(run.stdout + run.stderr for run in runs)


@pytest.fixture
def registry(lab, people, monkeypatch):
    for name, value in (LOGIN | {"MLFLOW_TRACKING_URI": lab.mlflow}).items():
        monkeypatch.setenv(name, value)
    return Study(people[0]).registry


def version_of(registry, folder):
    graph = (folder / "results/model/model.onnx").read_bytes()
    (number,) = (
        each.number for each in registry.versions() if registry.scorer(each.number).bundle.graph == graph
    )
    return number


def test_two_people_run_and_promote_at_once(lab, people, registry):
    numbers = [version_of(registry, folder) for folder in people[:2]]
    assert sorted(numbers) == ["1", "2"]

    def promote(folder, number):
        return aliquot(
            "promote", number, "--override", "--reason", "mine", cwd=folder, env=lab.env, check=False
        )

    with ThreadPoolExecutor() as pool:
        promotions = list(pool.map(promote, people[:2], numbers))

    listed = aliquot("models", cwd=people[0], env=lab.env).stdout
    for number, promotion in zip(numbers, promotions, strict=True):
        assert f"version {number}: mine" in listed or "Someone has just made" in promotion.stderr
    assert registry.version_of("champion") in numbers
    assert not any((folder / ".aliquot/mlflow").exists() for folder in people[:2])
    downloaded = {file.name for file in (people[0] / ".aliquot/cache/versions").rglob("*")}
    assert "model.onnx" in downloaded and "code" not in downloaded


def test_the_scorer_follows_the_champion_from_another_host(lab, people, registry, tmp_path):
    for name in ("params.yaml", "dvc.yaml"):
        shutil.copy(people[0] / name, tmp_path)
    registry.client.set_registered_model_alias(registry.name, "champion", "1")
    scorer = lab.start("scorer", cwd=tmp_path)
    lab.await_health("scorer")
    sample = {"age": 50, "marker": 6.1, "size": None, "margin": "smooth", "noise": 0}

    def ask():
        headers = {"Authorization": f"Bearer {SECRETS['ALIQUOT_API_KEY']}"}
        return httpx.post(
            lab.local("http://127.0.0.1:8000/predict"), json={"samples": [sample]}, headers=headers
        ).json()

    assert ask()["model"]["version"] == "1"
    registry.client.set_registered_model_alias(registry.name, "champion", "2")
    wait_until(lambda: ask()["model"]["version"] == "2")

    (folder,) = (folder for folder in people[:2] if version_of(registry, folder) == "2")
    assert (
        ask()["results"][0]["probabilities"]
        == Scorer.load(folder / "results/model").predict(sample)[0].probabilities
    )
    request = ask()["request_id"]
    ledger = {name: lab.variables("scorer")[name] for name in ("ALIQUOT_LEDGER", "PGPASSWORD")}
    assert '"version": "2"' in aliquot("audit", request, "--json", cwd=folder, env=ledger).stdout
    scorer.terminate()


def test_a_version_arrives_as_mlflow_stores_it_without_a_request_for_each_file(
    lab, people, registry, tmp_path, monkeypatch
):
    for name in ("params.yaml", "dvc.yaml"):
        shutil.copy(people[0] / name, tmp_path)
    for name, value in lab.variables("bucket").items():
        monkeypatch.setenv(name, value)
    log, number = lab.folder / "mlflow.log", version_of(registry, people[0])
    prefix = f"mlflow/{registry.location(number).removeprefix('mlflow-artifacts:').lstrip('/')}/"
    before = log.read_text().count("GET /api/2.0/mlflow-artifacts")

    folder = Study(tmp_path).registry.fetch(number)

    assert 0 < log.read_text().count("GET /api/2.0/mlflow-artifacts") - before < 100
    stored = boto3.Session().resource("s3").Bucket("aliquot").objects.filter(Prefix=prefix)
    expected = {each.key.removeprefix(prefix): each.e_tag.strip('"') for each in stored}
    del expected["code-format-1.zip"]
    assert len(expected) > 500
    assert expected == {
        file.relative_to(folder).as_posix(): md5(file.read_bytes()).hexdigest() for file in files_in(folder)
    }


def test_a_colleague_traces_a_version_and_rebuilds_it_byte_for_byte(lab, people, registry, tmp_path):
    first, clone = people[0], tmp_path / "clone"
    command("git", "clone", first, clone)
    head = command("git", "rev-parse", "HEAD", cwd=first).stdout.strip()

    traced = aliquot("trace", version_of(registry, first), cwd=clone, env=lab.env).stdout
    uncommitted = aliquot("trace", version_of(registry, people[1]), cwd=clone, env=lab.env, check=False)
    command("dvc", "pull", "data", cwd=clone, env=lab.env)
    rebuilt = aliquot("run", cwd=clone, env=lab.env).stdout

    assert f"made by commit {head}" in traced
    assert (traced.count("pass  "), traced.count("FAIL")) == (2, 0)
    assert "No commit here made version" in uncommitted.stderr
    assert "Running stage 'search'" in rebuilt
    for output in ("results/model/model.onnx", "results/metrics.json"):
        assert (clone / output).read_bytes() == (first / output).read_bytes()
    assert len(registry.versions()) == 2


def search(lab, auth=SCIENTIST, **headers):
    """The status of the request with which the UI lists runs."""
    url = f"{lab.mlflow}/ajax-api/2.0/mlflow/runs/search"
    return httpx.post(url, json={"experiment_ids": ["0"]}, auth=auth, headers=headers, timeout=60).status_code


@pytest.mark.parametrize("origin", [f"http://{HOST}:5000", f"http://{HOST}", f"https://{HOST}"])
def test_the_ui_answers_under_the_labs_name_with_or_without_a_proxy(lab, origin):
    assert search(lab, Host=origin.partition("//")[2], Origin=origin) == 200


def test_the_server_refuses_other_names_other_pages_and_strangers(lab):
    assert search(lab, Host="other.example") == 403
    assert search(lab, Host=HOST, Origin=f"https://{HOST}.other.example") == 403
    assert search(lab, auth=None) == search(lab, auth=("admin", "password1234")) == 401


def test_the_scorers_account_cannot_change_what_it_unpickles(lab, registry):
    assert lab.start("accounts").wait() == 0  # as at every later start
    model = registry.location("1").removeprefix("mlflow-artifacts:").lstrip("/")
    file = f"/mlflow-artifacts/artifacts/{model}/model.pkl"
    alias = {"name": registry.name, "alias": "champion", "version": "1"}
    login = ("scorer", SECRETS["MLFLOW_SCORER_PASSWORD"])

    with httpx.Client(base_url=f"{lab.mlflow}/api/2.0", auth=login, timeout=60) as web:
        assert web.get(file).status_code == 200
        assert web.get(file, auth=None).status_code == 401
        assert web.put(file, content=b"").status_code == 403
        assert web.post("/mlflow/registered-models/alias", json=alias).status_code == 403


def test_no_credential_is_written_down(lab, people, registry):
    first, _, printed = people
    experiment = registry.client.get_experiment_by_name(registry.name).experiment_id
    written = [
        printed,
        command("git", "log", "--all", "--patch", cwd=first).stdout,
        str(registry.client.search_runs([experiment])),
        str(registry.versions()),
        *(log.read_text() for log in lab.folder.glob("*.log")),
    ]

    assert "'mlflow.user': 'scientist'" in written[2]
    assert not [text for text in written if "secret-of-the" in text]


def test_many_people_add_the_same_records_at_the_same_moment(registry):
    client, together = registry.client, Barrier(4, timeout=60)

    def begin(name):
        together.wait()
        client.set_experiment_tag(experiment, name, "set")
        together.wait()
        client.set_registered_model_alias("contested", name, "1")

    experiment, names = client.create_experiment("contested"), [f"name{each}" for each in range(5)]
    client.create_registered_model("contested")
    client.create_model_version("contested", "s3://aliquot/contested")
    with ThreadPoolExecutor(together.parties) as pool:
        list(pool.map(begin, sorted(names * together.parties)))

    assert client.get_experiment(experiment).tags == dict.fromkeys(names, "set")
    assert client.get_registered_model("contested").aliases == dict.fromkeys(names, "1")
