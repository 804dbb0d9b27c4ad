"""Added value, against figures that are worked out draw by draw with scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

from aliquot.analyses.added_value import comparator
from aliquot.analyses.added_value.compute import added_value
from aliquot.analyses.added_value.words import answers
from aliquot.cohort.blocks import composed
from aliquot.cohort.folds import patient_folds
from aliquot.evidence.gain import best_among, gain
from aliquot.search.candidates import Candidate, Step
from aliquot.search.choice import choice_of
from aliquot.search.result import SearchResult
from aliquot.study.settings import Decision
from aliquot.targets.classes.target import Classes
from tests.cohorts import cohort_of, study_at

COUNT, TWO = 240, Classes(("well", "ill"))
LABELS = np.arange(COUNT) % 2
FOLDS = patient_folds(LABELS, np.arange(COUNT), 5, 2, 0)


def told(strength, seed):
    return strength * (LABELS - 0.5) + np.random.default_rng(seed).normal(size=COUNT)


def found_for(root, logits, comparators=None, lacking=0):
    """`logits` are each candidate's out-of-fold scores, by the blocks that it reads."""
    marker = told(1, 0)[:, None]
    marker[:lacking] = np.nan
    cohort = composed(
        {"covariates": cohort_of(told(1, 1)[:, None], LABELS), "omics": cohort_of(marker, LABELS)}
    )
    if comparators:
        cohort = replace(cohort, comparators=np.array(list(comparators.values()), dtype=str).T)
    candidates = tuple(
        Candidate(f"model {at}", "table", model=Step("logistic"), blocks=blocks)
        for at, (blocks, _) in enumerate(logits)
    )
    ill = np.array([np.broadcast_to(1 / (1 + np.exp(-each)), FOLDS.shape) for _, each in logits])
    search = SearchResult(candidates, (), {}, {}, np.stack([1 - ill, ill], axis=-1), FOLDS)
    study = study_at(root, data={"path": "none.csv", "label": "y", "comparators": list(comparators or ())})
    return added_value(study, cohort, search, {}, None), choice_of(search, cohort, study.settings)


ALONE, OMICS, BOTH = ("covariates",), ("omics",), ("covariates", "omics")
CONTEST = [
    (ALONE, told(0.7, 1)),
    (ALONE, told(0.7, 2)),
    (OMICS, told(0.5, 3)),
    (BOTH, told(2, 4)),
    (BOTH, told(2, 5)),
]


def test_both_sides_are_chosen_in_each_draw_and_judged_on_the_patients_left_out(tmp_path):
    found, choice = found_for(tmp_path, CONTEST)
    scores, gains, picked = [each for _, each in CONTEST], [], set()
    for counts in choice.counts[:60]:
        seen = [roc_auc_score(LABELS, each, sample_weight=counts) for each in scores]
        pair = int(np.argmax(seen)), int(np.argmax(seen[:2]))
        picked.add(pair)
        gains.append(
            np.subtract(*(roc_auc_score(LABELS[counts == 0], scores[at][counts == 0]) for at in pair))
        )
    covariates, metrics = found.internal[0], found.metrics()

    assert len(picked) > 2
    assert metrics["added_auc"] == pytest.approx(np.mean(gains), abs=0.012)
    same = gain(choice, best_among(choice, np.arange(5) < 2))  # which the benchmark simulates
    assert [metrics[f"added_auc{end}"] for end in ("", "_low", "_high")] == pytest.approx(
        [same.value, same.low, same.high]
    )
    assert metrics["added_auc"] == pytest.approx(choice.corrected.value - metrics["block_covariates_auc"])
    assert metrics["added_brier_high"] < 0 < metrics["added_net_benefit_low"]
    assert covariates.verdict == "better"
    assert answers(found)[0].startswith("The other measurements add to")


def test_nothing_is_claimed_for_an_equal_or_when_the_covariates_win(tmp_path):
    equal, _ = found_for(tmp_path, [(ALONE, told(1, 1)), (BOTH, told(1, 1) + 0.2 * told(0, 2))])
    lost, _ = found_for(tmp_path, [(ALONE, told(2, 1)), (BOTH, told(1, 2))])

    assert equal.internal[0].verdict == "unclear"
    assert "so the model uses nothing else" in answers(lost)[0]
    assert lost.metrics()["added_auc"] == 0


def test_noise_does_not_add_to_a_rival_that_scores_below_chance(tmp_path):
    found, _ = found_for(tmp_path, [(ALONE, told(-1.5, 1)), (BOTH, told(0, 2))])

    assert found.metrics()["added_auc_low"] > 0
    assert found.internal[0].verdict == "unclear"


def test_noise_gains_nothing_by_breaking_the_ties_of_a_coarse_covariate(tmp_path):
    stage = told(1, 1) > 0
    calibrated = out_of_fold(np.where(stage, "late", "early"))[1][..., 1]
    logits = np.log(calibrated / (1 - calibrated))
    noisy, tests = stage + 0.01 * told(0, 2), [own == fold for own in FOLDS for fold in range(5)]
    found, choice = found_for(tmp_path, [(ALONE, logits), (BOTH, noisy)])
    within = np.mean(
        [roc_auc_score(LABELS[at], noisy[at]) - roc_auc_score(LABELS[at], stage[at]) for at in tests]
    )

    assert choice.pooled[1] - choice.pooled[0] > within + 0.01
    assert found.metrics()["added_auc"] < max(within, 0) + 0.005


def test_a_rival_with_gaps_is_compared_on_the_patients_who_have_it(tmp_path):
    winner, score = told(1.5, 4), told(1, 6)
    winner[:100] = 10 * (LABELS[:100] - 0.5)  # perfect on just those who lack the score
    cells = ["" if row < 100 else repr(-value) for row, value in enumerate(score.tolist())]
    found, _ = found_for(tmp_path, [(OMICS, score), (BOTH, winner)], {"PSA (ng/mL)": cells}, lacking=100)
    own, ours = (roc_auc_score(LABELS[100:], each[100:]) for each in (score, winner))

    for stem in ("comparator_psa_ng_ml", "block_omics"):
        assert found.metrics()[f"{stem}_auc"] == pytest.approx(own, abs=0.005)
        assert found.metrics()[f"added_to_{stem}_auc"] == pytest.approx(ours - own, abs=0.005)
    assert "among the 140 patients with such data" in answers(found)[0]


def out_of_fold(cells, labels=LABELS):
    cells = np.array(cells)
    rows, _ = comparator.Coding.of(cells).rows(cells, np.arange(COUNT))
    return comparator.out_of_fold(TWO, rows, labels, FOLDS)


def test_levels_find_their_order_and_keep_their_ties():
    grade = np.digitize(told(1.5, 1), [-0.6, 0.6])
    ranked, calibrated = out_of_fold(np.array(["mild", "Grave", "bad"])[grade])

    assert roc_auc_score(LABELS, ranked[0, :, 1]) == pytest.approx(roc_auc_score(LABELS, grade))
    for level in range(3):
        assert calibrated[0, grade == level, 1].mean() == pytest.approx(
            LABELS[grade == level].mean(), abs=0.02
        )


def test_a_folds_own_labels_do_not_reach_its_calibration_or_its_order():
    cells, test = np.random.default_rng(0).choice(list("abcdefgh"), COUNT), FOLDS[0] == 0
    (ranked, calibrated), (again, recalibrated) = out_of_fold(cells), out_of_fold(cells, LABELS ^ test)

    np.testing.assert_array_equal(calibrated[0, test], recalibrated[0, test])
    assert (ranked[0, test, 1].argsort(kind="stable") == again[0, test, 1].argsort(kind="stable")).all()


def test_a_skewed_marker_is_calibrated_nearly_as_its_logarithm_is():
    logs = told(1.5, 1)
    plain, skewed = (out_of_fold(each.astype(str))[1][0, :, 1] for each in (logs, np.exp(logs)))

    assert brier_score_loss(LABELS, skewed) == pytest.approx(brier_score_loss(LABELS, plain), abs=0.006)


@pytest.mark.parametrize("classes", [2, 3])
def test_the_brier_score_and_net_benefit_under_weights(classes):
    rng = np.random.default_rng(0)
    labels, groups = rng.integers(classes, size=90), np.arange(90) // 3
    probabilities, weights = (
        rng.dirichlet(np.ones(classes), 90),
        rng.integers(3, size=(30, 1), dtype=np.uint8),
    )
    rows, briers, benefits = np.repeat(np.arange(90), weights[groups, 0]), [], []
    for each in range(classes == 2, classes):
        is_case, risk, probability = labels[rows] == each, np.mean(labels == each), probabilities[rows, each]
        found, false = (np.sum((probability >= risk) & side) for side in (is_case, ~is_case))
        briers.append(brier_score_loss(is_case, probability))
        benefits.append((found - false * risk / (1 - risk)) / len(rows))
    measures = Classes(tuple("abc"[:classes])).further_measures(labels, Decision())

    figures = [each.of(probabilities[None], labels, groups, weights)[0] for each in measures]
    assert figures == pytest.approx([np.mean(briers), np.mean(benefits)])


@pytest.mark.parametrize("threshold", ["youden", 0.3])
def test_the_net_benefit_is_that_of_a_population_with_the_assumed_prevalence(threshold):
    probability, once = 1 / (1 + np.exp(-told(1.5, 1))), np.ones((COUNT, 1), np.uint8)
    decision = Decision(threshold=threshold, prevalence=0.1)
    measure = TWO.further_measures(LABELS, decision)[1]
    rows = np.repeat(np.arange(COUNT), np.where(LABELS, 1, 9))  # nine controls for each case
    acted = probability[rows] >= 0.3
    if threshold == "youden":
        odds = probability[rows] / (1 - probability[rows]) / 9  # Bayes' rule for that population
        acted = odds / (1 + odds) >= 0.1
    risk = 0.1 if threshold == "youden" else 0.3
    found, false = (np.mean(acted & (LABELS[rows] == each)) for each in (1, 0))

    benefit = measure.of(np.c_[1 - probability, probability][None], LABELS, np.arange(COUNT), once)
    assert benefit == pytest.approx([found - false * risk / (1 - risk)])
    assert "prevalence of 10%" in measure.meaning
