"""A property test is worth as much as the cases that it meets."""

import numpy as np
import pytest
from hypothesis import Phase, find, settings

import strategies as gen
import svmplus
from test_milkink import brute_force, exact_kinks, floats, integer_bags, kink_lists
from test_svmplus import problems


def overlap(kinks):
    return max(kinks[0]) + max(kinks[1])


def reach(strategy, condition):
    """Search with the budget and the seeding of a CI run."""
    budget = settings(settings.get_profile("seeded"), phases=[Phase.generate])
    assert condition(find(strategy, condition, settings=budget))


@pytest.mark.parametrize("formulation", [1, 2])
@pytest.mark.parametrize(
    "condition",
    [
        pytest.param(lambda k: set(k[0]) & {-b for b in k[1]}, id="alpha ties with -beta"),
        pytest.param(lambda k: len(set(k[0])) < len(k[0]), id="repeated alpha"),
        pytest.param(lambda k: len(set(k[1])) < len(k[1]), id="repeated beta"),
        pytest.param(lambda k: overlap(k) > 0, id="overlapping"),
        pytest.param(lambda k: len(set(brute_force(*k)[1])) == 2, id="flat optimum"),
    ],
)
def test_exact_kinks_reach(condition, formulation):
    reach(exact_kinks(formulation), condition)


@pytest.mark.parametrize("formulation", [1, 2])
def test_separable_kinks_reach_touching_and_wide_intervals(formulation):
    reach(exact_kinks(formulation, separable=True), lambda k: overlap(k) == 0)
    reach(exact_kinks(formulation, separable=True), lambda k: overlap(k) < 0)


def test_bags_reach_single_and_several_instances():
    reach(integer_bags(), lambda p: {1, 3} <= set(map(len, p.bags)))


def test_floats_reach_huge_and_tiny_magnitudes():
    reach(kink_lists(floats), lambda k: overlap(k) == np.inf)
    reach(kink_lists(floats), lambda k: any(0 < abs(t) < 1e-308 for t in k[0] + k[1]))


@pytest.mark.parametrize("which", [0, 1])
def test_gram_matrices_reach_full_and_deficient_rank_and_repeated_points(which):
    reach(problems(), lambda p: np.linalg.matrix_rank(p.data[which]) < len(p.y) - 2)
    reach(problems(), lambda p: np.linalg.matrix_rank(p.data[which]) == len(p.y) > 3)
    reach(problems(), lambda p: len(np.unique(p[which], axis=0)) < len(p.y))


@pytest.mark.parametrize(
    ("large", "condition"),
    [
        (gen.ordinary_problems, lambda s, path: path == "pivoting"),
        (gen.extreme_problems, lambda s, path: path != "pivoting"),
        (gen.separable_problems, lambda s, path: not (s.alpha + (s.beta - 1e3)).any()),
    ],
    ids=["pivoting", "handed over", "no slack"],
)
def test_large_problems_reach_each_path_of_the_numpy_solver(large, condition):
    def takes_the_path(p):
        try:
            return condition(*gen.solved(p.data, **p.costs))
        except svmplus.ConvergenceError:
            return False

    reach(large, takes_the_path)
