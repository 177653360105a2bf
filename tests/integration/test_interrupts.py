"""Ctrl-C at any line of `fit` leaves the old model or the new one, and never a mixture."""

import pickle
import sys

import pytest

from milkink import MILKink
from svmplus import SVMPlus
from test_milkink import gaussian_bags
from test_svmplus import noisy_points

BAGS, LABELS = gaussian_bags(0)
X, Y, X_STAR = noisy_points(0, n=6)


def states_during(fit, model):
    """Each state that an interrupt could leave: the attributes, before every line that runs."""
    states = set()

    def trace(frame, event, argument):
        states.add(tuple((name, id(value)) for name, value in vars(model).items()))
        return trace

    keep_the_old_ids_taken = dict(vars(model))
    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        fit(model)
    finally:
        sys.settrace(previous)
    del keep_the_old_ids_taken
    return states


@pytest.mark.parametrize("refit", [False, True])
@pytest.mark.parametrize(
    ("model", "fit"),
    [
        (MILKink(), lambda model: model.fit(BAGS, LABELS)),
        (SVMPlus(solver="numpy"), lambda model: model.fit(X, Y, X_star=X_STAR)),
    ],
)
def test_a_model_changes_in_one_step(model, fit, refit):
    model = pickle.loads(pickle.dumps(model))
    if refit:
        fit(model)
    assert len(states_during(fit, model)) == 2
