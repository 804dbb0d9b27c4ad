"""The oracle for Boruta's shortcuts."""

import numpy as np
from boruta import BorutaPy

from aliquot.models.forest import kernels
from aliquot.models.forest.classifier import FastForestClassifier


class SameDraws(BorutaPy):
    """BorutaPy, unchanged but for the source of its random numbers."""

    def _get_imp(self, X, y):
        real = self.real
        order, rank = np.empty((2, X.shape[1] - real, len(X)), np.uint32)
        kernels.shuffle(self.seed, order, rank)
        shadows = np.take_along_axis(np.sort(X[:, real:], axis=0), rank.T, axis=0)
        self.estimator.set_params(random_state=self.seed)
        self.seed += 1
        return super()._get_imp(np.hstack([X[:, :real], shadows]), y)

    def _add_shadows_get_imps(self, X, y, dec_reg):
        self.real = np.count_nonzero(dec_reg >= 0)
        return super()._add_shadows_get_imps(X, y, dec_reg)


def plain_run(X, y, seed, number, max_iter):
    """Run to its end."""
    run = SameDraws(FastForestClassifier(max_depth=5), "auto", max_iter=max_iter, random_state=0)
    run.seed = int(np.random.default_rng(seed).integers(2**62, size=number + 1)[number])
    return run.fit(X, y).ranking_ == 1
