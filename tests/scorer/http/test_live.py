import asyncio
from collections import Counter

import numpy as np
import pytest

from aliquot_scorer import InputError, Scorer
from aliquot_scorer.http import live
from tests.scorer.bundles import omics_bundle, table_bundle


def together(model, requests):
    async def ask():
        futures = [model.score_soon(model.prepare(samples)) for samples in requests]
        return await asyncio.gather(*futures, return_exceptions=True)

    return asyncio.run(ask())


@pytest.mark.parametrize("with_failure", [False, True])
def test_requests_that_arrive_together_keep_their_own_results(tmp_path, with_failure):
    samples = table_bundle(tmp_path, seed=4).samples
    model = live.LiveModel(scorer := Scorer.load(tmp_path), answer_counts := Counter())
    requests = [samples[:2], [samples[2], samples[3] | {"margin": "spiky"}], [samples[4] | {"age": 460}]]
    answers = together(model, requests + [[samples[0] | {"size": 1.7e308}]] * with_failure)
    for request, scored in zip(requests, answers, strict=False):
        for result, alone in zip(scored.results(), scorer.predict(request), strict=True):
            assert (result.id, result.status, result.reason) == (alone.id, alone.status, alone.reason)
            assert result.probabilities == pytest.approx(alone.probabilities, abs=1e-12)
    assert isinstance(answers[-1], InputError) == with_failure
    assert answer_counts.total() == 5


def test_a_fault_in_scoring_requests_together_is_not_hidden(tmp_path, monkeypatch):
    samples = table_bundle(tmp_path).samples
    model = live.LiveModel(Scorer.load(tmp_path), Counter())
    monkeypatch.setattr(live, "joined", lambda batches: 1 / 0)
    assert list(map(type, together(model, [samples[:1], samples[1:2]]))) == [ZeroDivisionError] * 2


def test_only_the_latest_samples_are_recent(tmp_path):
    made = table_bundle(tmp_path)
    model = live.LiveModel(Scorer.load(tmp_path), Counter())
    model.score_batch(model.prepare([made.samples[0] | {"age": 460}] * 1300))
    for _ in range(live.WINDOW // len(made.samples)):
        model.score_batch(model.prepare(made.samples))
    reference = model.scorer.manifest.reference
    np.testing.assert_array_equal(model.recent_counts()[:3], 5 * np.array(reference.counts)[:3])


def test_a_wide_model_takes_fewer_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(live, "MOST_VALUES", 3000)
    assert live.LiveModel(Scorer.load(omics_bundle(tmp_path, width=300).folder), Counter()).most_samples == 10
