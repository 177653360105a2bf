"""Both estimators behind one interface, so that they can face the same table of 30 rows."""

import numpy as np
import pytest

from milkink import Bags, MILKink
from svmplus import SVMPlus
from test_svmplus import noisy_points

IDS = np.arange(30)
_, _, X_STAR = noisy_points(0, n=30)


class OnRows(MILKink):
    """MILKink with each row for a bag."""

    def fit(self, A, y):
        return super().fit(Bags(A, IDS), y)

    def decision_function(self, A):
        return super().decision_function(Bags(A, IDS))


class WithXStar(SVMPlus):
    def fit(self, A, y):
        return super().fit(A, y, X_star=X_STAR)


each_estimator = pytest.mark.parametrize("estimator", [OnRows, WithXStar])
