"""Promotions in a real registry, of linear models on two markers whose figures are set by hand."""

import json

import msgspec
import numpy as np
import pandas as pd
import pytest

from aliquot.estimators.graph import Graph
from aliquot.evidence.intervals import Estimate
from aliquot.study.settings import Gates
from aliquot.targets.classes.target import Classes
from aliquot.tracking.comparison import Comparison
from aliquot.tracking.gates import promote
from aliquot.tracking.history import RECALIBRATED, events, roll_back
from aliquot.tracking.lineage import EXTERNALS_TAG, external_hashes
from aliquot.tracking.registry import Registry
from aliquot_scorer.bundle import Manifest, write_bundle
from aliquot_scorer.errors import InputError
from aliquot_scorer.kinds.base import Input
from aliquot_scorer.kinds.table.preparation import TablePreparation
from aliquot_scorer.targets.classes import ClassCalibration, ClassRule
from aliquot_scorer.units import Pooling, UnitRule
from tests.cohorts import study_at

FIGURES = {"auc": 0.847, "auc_low": 0.7, "sensitivity": 0.74, "specificity": 0.85, "onnx_max_error": 0}
CLASSES = ("healthy", "disease", "other")


class Lab:
    def __init__(self, root, name):
        self.root, self.name = root, name
        self.configure()
        self.registry.client.create_registered_model(name)

    def configure(self, gates=None, external=None):
        data = {"path": "data/none.csv", "label": "label", "external": external or {}}
        self.registry = Registry(study_at(self.root, study={"name": self.name}, data=data, gates=gates or {}))

    def new_site(self, patients, width=2):
        """Where the first marker runs high, and the third class shows in the second."""
        rng, labels = np.random.default_rng(0), np.arange(patients) % width
        markers = rng.normal(size=(patients, 2)) + 2 * np.eye(3)[labels, 1:] + [0.5, 0]
        table = pd.DataFrame(markers, columns=["a", "b"]).assign(label=np.array(CLASSES)[labels])
        table.to_csv(self.root / f"{self.name}.csv", index=False)
        self.configure(external={"site": f"{self.name}.csv"})

    def offer(self, weights=((0, 1), (0, 0)), offsets=(0, 0), threshold=0.5, override=False, **figures):
        """Register a version and try to promote it. Returns the failures."""
        registry, width = self.registry, len(offsets)
        folder = self.root / f"{self.name} {len(registry.versions())}"
        graph = Graph()
        output = graph.probabilities(
            graph.affine("features", np.array(weights, float), np.array(offsets, float)), width
        )
        manifest = Manifest.describe(
            name=self.name,
            preparation=TablePreparation(inputs=(Input("a"), Input("b"))),
            matrix=np.random.default_rng(0).normal(size=(40, 2)),
            groups=np.arange(40),
            scores=np.full((40, width), 1 / width),
            target=ClassRule(CLASSES[:width], threshold if width == 2 else None, [0.3] * width),
            metrics={},
        )
        if "sample_auc" in figures:
            unit = UnitRule("patient", Pooling(), 1, ClassCalibration(1.0, (0.0, 0.0)), manifest.target)
            manifest = msgspec.structs.replace(manifest, unit=unit)
        model = graph.model(output, 2, width, output if manifest.unit else None)
        write_bundle(folder / "bundle", manifest, model.SerializeToString())
        figures = FIGURES | figures
        figures["balanced_accuracy"] = (figures["sensitivity"] + figures["specificity"]) / 2
        (folder / "metrics.json").write_text(json.dumps(figures))
        tags = {EXTERNALS_TAG: json.dumps(list(external_hashes(registry.study).values()))}
        number = str(registry.client.create_model_version(self.name, folder.as_uri(), tags=tags).version)
        self.told = []
        try:
            promote(registry, registry.resolve(number), "a test", override, self.told.append)
        except InputError as error:
            assert "was not promoted" in str(error)
        failures = [line for line in self.told if line.startswith("FAIL")]
        assert (registry.version_of("champion") == number) == (override or not failures)
        return "\n".join(failures)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return tmp_path_factory.mktemp("gates")


@pytest.fixture
def lab(root, request):
    return Lab(root, request.node.name[:60])


def test_a_fallen_rate_fails_and_a_slightly_lower_auc_passes(lab):
    lab.offer()

    assert lab.offer(threshold=0.95, sensitivity=0.25, specificity=0.99).endswith("Lost: sensitivity")
    assert lab.offer(threshold=0.2, sensitivity=0.95, specificity=0.7).endswith("Lost: specificity")
    assert lab.offer(auc=0.82).endswith("Lost: AUC")
    assert not lab.offer(auc=0.842)


def test_small_losses_do_not_add_up_unless_someone_accepts_them(lab):
    assert not any(lab.offer(auc=auc) for auc in (0.85, 0.835))
    assert lab.offer(auc=0.82, override=True).startswith("FAIL  no worse than version 1")

    assert not lab.offer(auc=0.816, sensitivity=0.67)
    assert "The loss of AUC was accepted with version 3" in lab.told[-1]
    assert "FAIL  no worse than version 3" in lab.offer(auc=0.798)
    assert lab.offer(auc=0.816, sensitivity=0.6).splitlines()[-1].endswith("Lost: sensitivity")


def test_a_champion_that_was_rolled_back_sets_no_bar(lab):
    assert not any(lab.offer(auc=auc) for auc in (0.85, 0.99))
    roll_back(lab.registry, "it had a leak")

    assert not lab.offer(auc=0.85)


def test_other_classes_need_one_override_only(lab):
    three = {"weights": [(0, 1, 0), (0, 0, 1)], "offsets": (0, 0, 0)}
    lab.offer()

    assert "cannot be compared" in lab.offer(**three, override=True)
    assert not lab.offer(**three)


def test_a_recalibration_trades_rates_if_balanced_accuracy_holds_on_new_data(lab):
    lab.new_site(200)
    lab.offer()

    assert lab.offer(threshold=0.98).endswith("Lost: balanced accuracy")
    assert lab.offer(weights=[(0, 1), (0, 0.05)], threshold=0.8).endswith(
        "Lost: sensitivity"
    )  # another model
    assert not lab.offer(weights=[(0, 2), (0, 0)], offsets=(0, -3))
    assert events(lab.registry)[-1].action == RECALIBRATED
    assert not lab.offer(weights=[(0, 2), (0, 0)], offsets=(0, -3))  # the trade is not charged again


def test_a_few_new_patients_neither_allow_a_trade_nor_hide_a_loss(lab):
    lab.new_site(12)
    lab.offer()

    assert "not paired" in lab.offer(threshold=0.501, sensitivity=0.25)
    assert lab.offer(threshold=0.8, sensitivity=0.6, specificity=1).endswith("Lost: sensitivity")


def test_one_class_of_three_may_not_be_given_up(lab):
    weights, key = [(0, 2, 0), (0, 0, 2)], "class_other_sensitivity"
    lab.offer(weights, (0, -3, -2), **{key: 0.8})
    assert lab.offer(weights, (0, -3, -2), **{key: 0.55}).endswith(f"Lost: {key}")

    lab.new_site(150, width=3)
    lab.offer(weights, (0, -3, -2), **{key: 0.8})
    paired = lab.offer([(0, 2, 0.1), (0, 0, 2)], (0, -3, -4), **{key: 0.8})
    assert "'site', paired" in paired and key in paired.partition("Lost:")[2]


@pytest.mark.parametrize(
    ("key", "change", "gates", "is_lost"),
    [
        ("auc", (-0.01, -0.05, 0.03), {}, False),
        ("auc", (0.83 - 0.85, -0.05, 0.03), {}, False),
        ("auc", (-0.03, -0.2, 0.15), {}, True),  # though far from significant
        ("auc", (-0.01, -0.015, -0.005), {}, True),
        ("specificity", (-0.05, -0.08, -0.02), {}, True),
        ("auc", (-0.005, -0.05, 0.03), {"tolerance": 0}, True),
        ("auc", (-0.04, -0.06, -0.02), {"tolerance": 0.05}, False),
        ("sensitivity", (-0.2, -0.3, -0.1), {"tolerance": 0.05}, True),
        ("sensitivity", (-0.2, -0.3, -0.1), {"tolerance": 0.3}, False),
        ("sensitivity", (-0.05, -0.2, 0.1), {"rate_tolerance": 0.02}, True),
    ],
)
def test_the_margins(key, change, gates, is_lost):
    assert (
        Comparison("", {key: Estimate(*change)}, Classes.figures).losses(Gates(**gates), False)
        == [key] * is_lost
    )


def test_pooling_cannot_hide_a_worse_model(lab):
    assert not lab.offer()
    assert lab.offer(auc=0.9, sample_auc=0.8)
    assert "per sample" in "".join(lab.told)
    assert not lab.offer(auc=0.9, sample_auc=0.85)
    assert lab.offer(auc=0.86, sample_auc=0.85)  # the champion now has the same unit
