"""Reading a finished study as its readers do, to find that every place says the same."""

import csv
import json
import re
from collections import Counter
from dataclasses import replace
from html import unescape

import msgspec
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from aliquot import Study
from aliquot.cohort.familiarity import Familiarity, narrowed
from aliquot.report.facts import Facts
from aliquot.stages import STAGES, run_stage
from aliquot.study.folder import StudyFolder
from aliquot.tracking.registry import Registry
from aliquot_scorer import Scorer
from aliquot_scorer.kinds.base import Batch

_KEYS = {"Brier score": "brier"}
_NUMBER = re.compile(r"(−?)(\d[\d,]*(?:\.(\d+))?)(%?)")


def quickly_staged(folder, recipe, settings, **options):
    """Every stage in this process, which spares starting DVC."""
    quick = {"validation.folds": 3, "validation.repeats": 1, "compute.jobs": 1, "explain.samples": 10}
    Study.create(folder, recipe=recipe, settings=quick | settings, **options)
    for stage in STAGES:
        run_stage(StudyFolder(folder), stage)
    return StudyFolder(folder)


def assert_one_story(study):
    metrics = json.loads(study.metrics.read_text(encoding="utf-8"))
    facts, registry = Facts(study), Registry(study)
    run = registry.client.get_run(registry.resolve("challenger").run_id)
    assert run.data.params["winner"] == metrics["winner"]
    assert run.data.metrics == {key: value for key, value in metrics.items() if key != "winner"}
    assert facts.bundle.manifest.metrics.items() <= metrics.items()
    statuses = scorers_statuses(facts)
    for status in ("uncertain", "unfamiliar"):
        assert metrics[status] == statuses[status] / statuses.total()
    _check_card(facts.bundle.card, metrics)
    children = registry.client.search_runs(
        [run.info.experiment_id], f"tags.mlflow.parentRunId = '{run.info.run_id}'"
    )
    for file, folder in (study.report, study.figures), (study.shareable_report, study.shareable_figures):
        page = Page(file.read_text(encoding="utf-8"), folder)
        assert "could not be drawn" not in page.text
        page.check_exhibits()
        _check_first_screen(page, metrics)
        _check_estimates(page.tables["performance"], metrics)
        if "external" in page.tables:
            _check_externals(page.tables["external"], metrics)
        _check_rates(page.text, metrics)
        held_out = [row for row in page.tables["statuses"] if row[0] == "Held out"]
        assert Counter({row[1]: int(row[2]) for row in held_out}) == statuses
        _check_choice(page, metrics, {child.info.run_name: child for child in children})


class Page:
    def __init__(self, html, folder):
        self.html, self.folder, self.text = html, folder, plain(html.partition("<body>")[2])
        self.tables = {
            re.search(r'"file">(.*?)\.csv', table)[1]: [
                [plain(cell) for cell in re.findall(r"<t[hd][ >].*?</t[hd]>", row)]
                for row in re.findall(r"<tr.*?</tr>", table)
            ]
            for table in re.findall(r"<table.*?</table>", html, re.DOTALL)
        }

    def section(self, title):
        return plain(re.search(rf"</span> {title}</h2>(.*?)</section>", self.html, re.DOTALL)[1])

    def saved(self, name):
        with (self.folder / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def check_exhibits(self):
        for kind in ("Figure", "Table"):
            numbers = re.findall(rf"<b>{kind} (\d+)\.</b> \w", self.html)
            assert list(map(int, numbers)) == list(range(1, self.html.count(f'id="{kind.lower()}-') + 1))
        named = ", ".join(re.findall(r'<span class="file">(.*?)</span>', self.html)).split(", ")
        assert sorted(named) == sorted(file.name for file in self.folder.iterdir())
        for file in self.folder.glob("*.csv"):
            assert re.match(rb"\xef\xbb\xbf[^,\n]", file.read_bytes()), file.name


def plain(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).split())


def says(text, *values):
    """Whether the text's numbers are these values, rounded as it shows them."""
    shown = _NUMBER.findall(text)
    return len(shown) == len(values) and all(
        abs(float(minus.replace("−", "-") + digits.replace(",", "")) - value * (100 if percent else 1))
        <= 0.5 * 10 ** -len(decimals) + 1e-9 + 0.05 * ("<" in text or ">" in text)
        for (minus, digits, decimals, percent), value in zip(shown, values, strict=True)
    )


def _estimate(metrics, key):
    return [metrics[key + end] for end in ("", "_low", "_high")]


def _key(title):
    return _KEYS.get(title, title.lower().replace(" ", "_"))


def _check_column(rows, column, metrics, prefix):
    checked = set()
    for title, cell in ((row[0], row[column]) for row in rows[1:]):
        if (key := prefix + _key(title)) in metrics and cell != "–":
            values = _estimate(metrics, key) if f"{key}_low" in metrics else [metrics[key]]
            assert says(cell, *values), (key, cell, values)
            checked.add(key)
    assert {prefix + "auc", prefix + "sensitivity", prefix + "brier"} <= checked


def _check_estimates(rows, metrics):
    _check_column(rows, 1, metrics, "")
    if rows[0][2:]:
        _check_column(rows, 2, metrics, rows[0][2].removeprefix("Per ") + "_")


def _check_externals(rows, metrics):
    for column, title in enumerate(rows[0][1:], 1):
        slug = "_".join(re.findall(r"[a-z0-9]+", title.lower().removeprefix("external: ")))
        _check_column(rows, column, metrics, "" if title == "Cross-validation" else f"external_{slug}_")


def _check_rates(text, metrics):
    for status in ("uncertain", "unfamiliar"):
        stated = re.findall(rf"(\S+%) “{status}”", text)
        assert stated and all(says(each, metrics[status]) for each in stated)


def _check_card(card, metrics):
    card = card.replace("\\", "")
    own, *external = (
        [line[2:-2].split(" | ") for line in table.splitlines()]
        for table in re.findall(r"^\| Measure .*?\|\n(?!\|)", card, re.DOTALL | re.MULTILINE)
    )
    _check_estimates(own, metrics)
    for rows in external:
        _check_externals(rows, metrics)
    _check_rates(card, metrics)
    assert "threshold" not in metrics or says(
        re.search(r"from a probability of ([\d.]+),", card)[1], metrics["threshold"]
    )


def _check_first_screen(page, metrics):
    gauges = re.findall(r'<p class="label">(.*?)</p>\s*<p>(.*?)</p>', page.html)
    for label, shown in gauges[:3]:
        assert says(plain(shown), *_estimate(metrics, _key(label))), label
    externals = [key for key in metrics if re.fullmatch("external_.*(?<!_patient)(?<!_sample)_auc", key)]
    drawn = [plain(shown) for label, shown in gauges if label == "External AUC"]
    assert all(says(text, *_estimate(metrics, key)) for text, key in zip(drawn, externals, strict=True))
    between = re.search(r"AUC (?:is likely to lie )?(between \S+ and \S+);", page.text)[1]
    assert says(between, metrics["auc_low"], metrics["auc_high"])
    assert says(re.search(r"and the headline is (\S+):", page.text)[1], metrics["auc"])
    for stated in re.findall(r"(?:from a probability of|The threshold,) ([\d.]+),", page.text):
        assert says(stated, metrics["threshold"])


def _check_choice(page, metrics, runs):
    """Apply the rule that the methods state to the leaderboard, as a reviewer would."""
    methods, rows = page.section("Methods"), page.saved("leaderboard")
    auc = {row["Candidate"]: float(row["AUC"].split()[0]) for row in rows}
    could_win = [row for row in rows if row["Draws won"]]
    assert int(re.search(r"We compared (\d+) candidate", methods)[1]) == len(rows) - 1
    if len(rows) > 2:
        assert int(re.search(r"(\d+)(?: candidates)? could win", methods)[1]) == len(could_win)
    if len(could_win) > 1:
        assert f"one of the {len(could_win)} candidates that could win" in page.text
    if named := re.search(r"“([^”]*)” was named in advance, and was kept unless", methods):
        clear = [row for row in could_win if auc[row["Candidate"]] > float(row["Had to exceed"] or "inf")]
        finalists = [row["Candidate"] for row in clear] or [named[1]]
    else:
        assert ("the one with the highest" if len(could_win) > 1 else "With no rival") in methods
        finalists = [row["Candidate"] for row in could_win]
    assert max(finalists, key=auc.get) == metrics["winner"]  # of equals the first, as they are sorted
    assert f"The winner was “{metrics['winner']}”" in methods
    for row in rows:
        run = runs[row["Candidate"]]
        assert says(row["AUC"], *_estimate(run.data.metrics, "auc"))
        assert ("wins" in run.data.metrics) == (row in could_win)
        if lead := row["The headline's lead"]:
            assert says(lead.split()[0], metrics["auc"] - run.data.metrics["auc"])
        assert row in could_win or row["Note"]


def scorers_statuses(facts):
    """Each fold's samples, through a scorer with the other folds' checks and the held-out probabilities."""
    cohort, bundle, counts = facts.cohort, facts.bundle, Counter()
    view = narrowed(cohort.views[facts.winner.view], bundle.manifest.preparation.columns().names)
    for fold in np.unique(folds := facts.search.folds[0]):
        train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        checks = Familiarity.fit(view.take(train), cohort.groups[train])
        manifest = msgspec.structs.replace(
            bundle.manifest, preparation=checks.preparation, novelty=checks.novelty
        )
        scorer = Scorer(replace(bundle, manifest=manifest))
        batch = _as_read(facts, scorer, view)
        if len(batch.ids) > len(cohort.ids):  # the file also has samples that the study leaves out
            batch = batch.take(cdist(view.matrix, batch.matrix).argmin(axis=1).tolist())
        batch = batch.take(test.tolist())
        assert batch.matrix == pytest.approx(view.matrix[test], nan_ok=True)
        scorer.outputs = lambda _, test=test: facts.out_of_fold[0, test].copy()
        scorer.raw = lambda _, test=test: facts.raw_out_of_fold[0, test]
        if manifest.unit:
            assert manifest.unit.name == "patient"
            batch = replace(batch, about={"unit": cohort.patients[test].tolist()})
        counts.update(
            each.status for each in (scorer.score_units([batch]) if manifest.unit else scorer.score(batch))
        )
    return counts


def _as_read(facts, scorer, view):
    """The study's own file as the scorer reads it, with what preparing finds unfamiliar."""
    if facts.settings.data.samples:  # the file has runs, and the cohort their averages
        reasons = {**scorer.preparation.unfamiliar_reasons(view.matrix, view.measured), **view.warnings}
        return Batch(facts.cohort.ids.tolist(), np.array(view.matrix), reasons)
    intake, name = scorer.intake(), facts.settings.data.path
    items = intake.items([(facts.study.root / name, name)], None)
    batches = [batch for item in items for batch in intake.batches(item, len(items) > 1)]
    starts = np.cumsum([0, *(len(batch.ids) for batch in batches)]).tolist()
    reasons = {
        start + row: why
        for start, batch in zip(starts, batches, strict=False)
        for row, why in batch.unfamiliar.items()
    }
    ids = [name for batch in batches for name in batch.ids]
    return Batch(ids, np.vstack([batch.matrix for batch in batches]), reasons)
