"""The statements of the MIL-kink paper, as tests of milkink.py or of its head.

    Fuduli et al., "A heuristic approach for multiple instance learning by linear separation",
    Soft Computing, 2022, doi:10.1007/s00500-021-06713-1.

Put this file beside the module and run pytest. It needs numpy, hypothesis and cvxpy. Statements
are checked in integers and fractions wherever they can be, so that "equals" means equals.

The first tests, in part 4, are the paper's: the linear program, Proposition 1, Theorem 1 and
Proposition 2. They run on every implementation that the module has. Part 8 ties all that is below
the head to the same references.

From milkink-svmplus. SPDX-License-Identifier: MIT
"""

import math
import operator
import pickle
import sys
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from functools import cache, partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, example, given, settings
from hypothesis import strategies as st

import milkink  # in a package, change this line alone: from yours import milkink

# 1. References. Each is the paper's formula in loops, and none calls the module. Labels are 0 or 1.


def exact(x):
    """Integers are exact as they are, and far quicker than Fractions."""
    return x if type(x) is int else Fraction(x)


def dot(w, x):
    return sum(Fraction(a) * Fraction(b) for a, b in zip(w, x, strict=True))


def mean(rows):
    return [sum(map(Fraction, column)) / len(rows) for column in zip(*rows, strict=True)]


def split(bags, y):
    """The negative bags and the positive bags."""
    return [[bag for bag, label in zip(bags, y, strict=True) if label == c] for c in (0, 1)]


def separates_1_2(bags, y, w, gamma):
    negative, positive = split(bags, y)
    holds_1 = all(dot(w, x) <= gamma - 1 for bag in negative for x in bag)
    holds_2 = all(any(dot(w, x) >= gamma + 1 for x in bag) for bag in positive)
    return holds_1 and holds_2


def error_3(bags, y, w, gamma, formulation):
    """Formulation 1 adds up the errors in a negative bag, and Formulation 2 takes the largest."""
    negative, positive = split(bags, y)
    combine = sum if formulation == 1 else max
    e_minus = [combine(max(0, dot(w, x) - gamma + 1) for x in bag) for bag in negative]
    e_plus = [max(0, min(-dot(w, x) + gamma + 1 for x in bag)) for bag in positive]
    return sum(e_minus) + sum(e_plus)


def barycenters(bags, y):
    """a and b of (5)."""
    negative, positive = split(bags, y)
    return mean([x for bag in negative for x in bag]), mean([mean(bag) for bag in positive])


def kinks_6_7(bags, y, w, formulation):
    negative, positive = split(bags, y)
    rows = [[dot(w, x) + 1 for x in bag] for bag in negative]
    alpha = [a for row in rows for a in row] if formulation == 1 else [max(row) for row in rows]
    beta = [min(-dot(w, x) + 1 for x in bag) for bag in positive]
    return alpha, beta


def all_kinks(alpha, beta):
    return sorted([*alpha, *(-b for b in beta)])


def error_8(alpha, beta, gamma):
    gamma = exact(gamma)
    terms = [exact(a) - gamma for a in alpha] + [exact(b) + gamma for b in beta]
    return sum(max(0, term) for term in terms)


def brute_force(alpha, beta):
    """(9): the least error, and the first and the last kink that reach it."""
    errors = {t: error_8(alpha, beta, t) for t in all_kinks(alpha, beta)}
    least = min(errors.values())
    best = [t for t, e in errors.items() if e == least]
    return least, (best[0], best[-1])


def linear_program(alpha, beta):
    """The value and the gamma of the LP that the paper states after (9)."""
    gamma = cp.Variable()
    xi = cp.Variable(len(alpha))
    zeta = cp.Variable(len(beta))
    constraints = [xi >= alpha - gamma, zeta >= beta + gamma, xi >= 0, zeta >= 0]
    problem = cp.Problem(cp.Minimize(cp.sum(xi) + cp.sum(zeta)), constraints)
    return problem.solve(solver="CLARABEL"), float(gamma.value)


def subdifferential_10_11(alpha, beta, gamma):
    """The Minkowski sum of the subdifferentials of the single terms."""
    r = [(-1, -1) if gamma < a else (-1, 0) if gamma == a else (0, 0) for a in alpha]
    q = [(0, 0) if gamma < -b else (0, 1) if gamma == -b else (1, 1) for b in beta]
    return tuple(map(sum, zip(*r, *q, strict=True)))


# 2. Strategies: what "for all" ranges over.


def for_all(effort=1.0, /, **strategies):
    """Make a property test. It is seeded, unless --hypothesis-seed or a profile says otherwise."""
    has_no_profile = settings.default is settings.get_profile("default")
    is_seeded = has_no_profile or settings.default.derandomize
    given_seed = getattr(sys.modules.get("hypothesis.core"), "global_force_seed", None)  # private
    examples = 60 if has_no_profile else settings.default.max_examples
    chosen = settings(
        max_examples=round(effort * examples),
        derandomize=is_seeded and given_seed is None,
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    return lambda test: chosen(given(**strategies)(test))


both_formulations = pytest.mark.parametrize("formulation", [1, 2])
seeds = st.integers(0, 2**32 - 1)
biases = st.integers(-80, 80).map(lambda n: Fraction(n, 4))
H = Fraction(1, 100)  # less than the distance between any two different kinks or biases


class Problem(NamedTuple):
    bags: list
    y: list
    w: list  # any normal


@st.composite
def integer_bags(draw):
    """Small integers throughout, so that float64 is exact and ties are common."""
    n = draw(st.integers(1, 3))
    vector = st.lists(st.integers(-3, 3), min_size=n, max_size=n)
    y = draw(st.permutations([0, 1, *draw(st.lists(st.integers(0, 1), max_size=5))]))
    bags = [draw(st.lists(vector, min_size=1, max_size=4)) for _ in y]
    return Problem(bags, y, draw(vector))


@st.composite
def exact_kinks(draw, formulation, separable=None):
    """alpha and beta as arrays of Fractions, with beta moved to give the case asked for."""
    alpha, beta = map(np.array, kinks_6_7(*draw(integer_bags()), formulation))
    overlap = max(alpha) + max(beta)  # gamma_alpha - gamma_beta
    if separable is None or separable == (overlap <= 0):
        return alpha, beta
    wanted = -draw(st.integers(0, 3)) if separable else draw(st.integers(1, 9))
    return alpha, beta - overlap + wanted


@st.composite
def kinks_and_bias(draw, formulation):
    """alpha, beta and a gamma that is often one of the kinks."""
    alpha, beta = draw(exact_kinks(formulation))
    return alpha, beta, draw(st.sampled_from(all_kinks(alpha, beta)) | biases)


def gaussian_bags(seed, n=3, bags=12, largest=5):
    """Overlapping classes, in bags of unequal sizes."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(bags) % 2)
    return [rng.normal(0.7 * label, size=(rng.integers(1, largest + 1), n)) for label in y], y


def patterns(room, level=0):
    """Every way to put up to `room` alphas and -betas on levels 0, 1, ..., leaving none empty."""
    yield [], []
    for size in range(1, room + 1):
        for alpha, beta in patterns(room - size, level + 1):
            for k in range(size + 1):
                yield [level] * k + alpha, [-level] * (size - k) + beta


# 3. The implementations.

IS_WHOLE = hasattr(milkink, "MILKink")  # a head has no estimator


def each(name, in_the_head, below_the_head):
    """Run a test on each implementation that the module has."""
    present = in_the_head | (below_the_head if IS_WHOLE else {})
    return pytest.mark.parametrize(name, list(present.values()), ids=list(present))


def unless_a_head(test):
    return test if IS_WHOLE else None


def head_normal(bags, y, M):
    sizes = np.array([len(bag) for bag in bags])
    return M * milkink._b_minus_a(np.vstack(bags), sizes, np.array(y) == 1)


def head_kinks(bags, y, w, formulation):
    sizes = np.array([len(bag) for bag in bags])
    return milkink._kinks(np.vstack(bags) @ w, sizes, np.array(y) == 1, formulation)


def public(name, **options):
    """A function of the whole file, which is looked up only when it is called."""
    return lambda *args, **more: getattr(milkink, name)(*args, **options, **more)


def solution_9(alpha, beta):
    least, (low, high) = brute_force(alpha, beta)
    gamma = low if least else (Fraction(low) + Fraction(high)) / 2
    return milkink.Solution(gamma, (low, high), least, separable=least == 0)


@cache
def every_pattern():
    """Up to 8 kinks, with the solution."""
    both_kinds = [(alpha, beta) for alpha, beta in patterns(8) if alpha and beta]
    return [(alpha, beta, solution_9(alpha, beta)) for alpha, beta in both_kinds]


class Model(NamedTuple):
    w: np.ndarray
    gamma: float
    scores: Callable  # of bags
    is_positive: Callable


def model_of(w, gamma):
    scores = partial(milkink.decide, w=w, gamma=gamma)
    return Model(w, gamma, scores, lambda bags: scores(bags) > 0)


def by_train(bags, y, **options):
    return model_of(*milkink.train(bags, y, **options))


def by_steps(bags, y, M=None, formulation=1):
    w = milkink.barycenter_normal(bags, y, M=M)
    return model_of(w, milkink.solve(*milkink.kinks(bags, y, w, formulation=formulation)).gamma)


def by_estimator(bags, y, **options):
    model = milkink.MILKink(**options).fit(bags, y)
    scores = model.decision_function
    return Model(model.coef_, -model.intercept_, scores, lambda new: model.predict(new) == 1)


each_kinks = each("kinks", {"head": head_kinks}, {"public": public("kinks")})
each_error = each("error", {"head": milkink._error}, {"public": public("error")})
each_subdifferential = each(
    "subdifferential", {"head": milkink._subdifferential}, {"public": public("subdifferential")}
)
each_solve = each(
    "solve",
    {"head": milkink._scan},
    {method: public("solve", method=method) for method in ("scan", "select")},
)
each_fit = each("fit", {"train": by_train}, {"steps": by_steps, "MILKink": by_estimator})

# 4. The statements, in the paper's order.


@both_formulations
@for_all(problem=integer_bags(), shift=st.integers(0, 5))
def test_error_is_zero_exactly_when_1_and_2_hold(formulation, problem, shift):
    """The positive bags are moved along w, so that many problems are separable."""
    bags, y, w = problem
    bags = [(np.array(bags[i]) + shift * y[i] * np.array(w)).tolist() for i in range(len(y))]
    alpha, beta = head_kinks(bags, y, w, formulation)
    for kink in set(all_kinks(alpha.tolist(), beta.tolist())):
        for gamma in (kink - H, kink, kink + H):
            assert (milkink._error(alpha, beta, gamma) == 0) == separates_1_2(bags, y, w, gamma)


@each_error
@both_formulations
@for_all(0.5, problem=integer_bags(), gamma=biases)
def test_equation_3_equals_equation_8(error, formulation, problem, gamma):
    alpha, beta = map(np.array, kinks_6_7(*problem, formulation))
    assert error(alpha, beta, gamma) == error_3(*problem, gamma, formulation)


@both_formulations
@for_all(problem=integer_bags(), gamma=biases)
def test_problem_4_at_a_fixed_normal_is_problem_9(formulation, problem, gamma):
    solution = milkink._scan(*head_kinks(*problem, formulation))
    least = error_3(*problem, Fraction(float(solution.gamma)), formulation)
    assert solution.error == least <= error_3(*problem, gamma, formulation)


@for_all(problem=integer_bags(), M=st.sampled_from([1, 1e3, 1e6]))
def test_equation_5_gives_the_normal(problem, M):
    a, b = np.array(barycenters(problem.bags, problem.y))
    w = head_normal(problem.bags, problem.y, M)
    assert w == pytest.approx(M * (b - a).astype(float), abs=1e-13 * M)  # thirds are not floats


@for_all(rows=st.lists(st.tuples(*[st.integers(-9, 9)] * 3), min_size=10, max_size=10))
def test_hyperplanes_after_5_pass_through_a_and_b(rows):
    bags, y = [rows[:1], rows[1:4], rows[4:6], rows[6:]], [0, 0, 1, 1]  # every mean is a float
    a, b = barycenters(bags, y)
    w = head_normal(bags, y, M=1)
    assert dot(w, a) == dot(a, b) - dot(a, a)
    assert dot(w, b) == dot(b, b) - dot(a, b)


@each_kinks
@both_formulations
@for_all(0.5, problem=integer_bags())
def test_equations_6_and_7_give_the_kinks(kinks, formulation, problem):
    alpha, beta = kinks(*problem, formulation=formulation)
    assert (alpha.tolist(), beta.tolist()) == kinks_6_7(*problem, formulation)


@each_solve
@both_formulations
@for_all(
    0.5,
    problem=integer_bags() | seeds.map(lambda seed: Problem(*gaussian_bags(seed), [1, 2, 3])),
)
def test_problem_9_agrees_with_the_linear_program(solve, formulation, problem):
    alpha, beta = head_kinks(*problem, formulation)
    solution = solve(alpha, beta)
    value, gamma = linear_program(alpha, beta)
    tol = 1e-6 * max(1, *abs(alpha), *abs(beta))
    assert solution.error == pytest.approx(value, abs=tol)
    assert solution.interval[0] - tol <= gamma <= solution.interval[1] + tol


@both_formulations
@for_all(problem=integer_bags())
def test_the_slope_runs_from_minus_k_to_m(formulation, problem):
    negative, positive = split(problem.bags, problem.y)
    k = sum(map(len, negative)) if formulation == 1 else len(negative)
    m = len(positive)
    alpha, beta = head_kinks(*problem, formulation)
    t = all_kinks(alpha, beta)
    assert milkink._subdifferential(alpha, beta, t[0] - 0.5) == (-k, -k)
    assert milkink._subdifferential(alpha, beta, t[-1] + 0.5) == (m, m)


@each_subdifferential
@both_formulations
@for_all(0.5, data=st.data())
def test_equation_12_is_the_sum_of_10_and_11(subdifferential, formulation, data):
    alpha, beta, gamma = data.draw(kinks_and_bias(formulation))
    assert subdifferential(alpha, beta, gamma) == subdifferential_10_11(alpha, beta, gamma)


@both_formulations
@for_all(data=st.data())
def test_equations_12_and_13_give_the_one_sided_derivatives(formulation, data):
    alpha, beta, gamma = data.draw(kinks_and_bias(formulation))
    left, middle, right = (error_8(alpha, beta, gamma + step) for step in (-H, 0, H))
    derivatives = (middle - left) / H, (right - middle) / H
    assert milkink._subdifferential(alpha, beta, gamma) == derivatives


@both_formulations
@for_all(data=st.data())
def test_the_jump_at_a_kink_is_its_multiplicity(formulation, data):
    alpha, beta, gamma = data.draw(kinks_and_bias(formulation))
    left, right = milkink._subdifferential(alpha, beta, gamma)
    assert right - left == all_kinks(alpha, beta).count(gamma)


@each_solve
@both_formulations
@for_all(0.5, data=st.data(), holds_14=st.booleans())
def test_proposition_1_error_is_zero_if_and_only_if_14_holds(solve, formulation, data, holds_14):
    alpha, beta = data.draw(exact_kinks(formulation, holds_14))
    least, _ = brute_force(alpha, beta)
    solution = solve(alpha, beta)
    assert (max(alpha) <= min(-beta)) is holds_14
    assert (least == 0) is (solution.error == 0) is solution.separable is holds_14


@each_solve
@both_formulations
@for_all(0.5, data=st.data(), share=st.fractions(0, 1))
def test_proposition_1_every_point_of_the_interval_is_optimal(solve, formulation, data, share):
    alpha, beta = data.draw(exact_kinks(formulation, separable=True))
    gamma_alpha, gamma_beta = max(alpha), min(-beta)
    solution = solve(alpha, beta)
    assert milkink._error(alpha, beta, gamma_alpha + share * (gamma_beta - gamma_alpha)) == 0
    assert solution.interval == (gamma_alpha, gamma_beta)
    assert solution.gamma == (gamma_alpha + gamma_beta) / 2


@each_solve
@both_formulations
@for_all(0.5, data=st.data())
def test_theorem_1_an_optimal_kink_lies_from_gamma_beta_to_gamma_alpha(solve, formulation, data):
    alpha, beta = data.draw(exact_kinks(formulation, separable=False))
    solution = solve(alpha, beta)
    left, right = subdifferential_10_11(alpha, beta, solution.gamma)
    assert left <= 0 <= right  # 0 is in the subdifferential, so gamma is optimal
    assert solution.gamma in all_kinks(alpha, beta)
    assert min(-beta) <= solution.gamma <= solution.interval[1] <= max(alpha)


@each_solve
def test_the_algorithm_solves_9_for_every_pattern_of_up_to_8_kinks(solve):
    """It only sorts and counts, so only order and ties matter. For these sizes this is a proof."""
    cases = every_pattern()
    assert len(cases) == 15_249
    for alpha, beta, expected in cases:
        assert solve(np.array(alpha), np.array(beta)) == expected, (alpha, beta)


def counted(operation):
    def method(self, other):
        Counted.operations += 1
        result = operation(self.value, getattr(other, "value", other))
        return result if isinstance(result, bool | np.bool_) else Counted(result)

    return method


class Counted:
    """A number that counts its arithmetic and comparisons. It cannot be turned into a float."""

    operations = 0

    def __init__(self, value):
        self.value = value

    def __neg__(self):
        return self * -1

    __add__ = __radd__ = counted(operator.add)
    __mul__ = __rmul__ = counted(operator.mul)
    __sub__ = counted(operator.sub)
    __truediv__ = counted(operator.truediv)
    __lt__ = counted(operator.lt)
    __le__ = counted(operator.le)
    __gt__ = counted(operator.gt)
    __ge__ = counted(operator.ge)
    __eq__ = counted(operator.eq)


@both_formulations
@pytest.mark.parametrize("size", [64, 512, 2048])
@pytest.mark.parametrize("leading", ["n k_bar", "n m_bar", "sort", "few large bags"])
def test_proposition_2_the_operations_are_at_most_8_times_p_or_q(formulation, leading, size):
    """Each term leads in turn. Formulation 2 has the bound q, with k bags in place of k_bar."""
    n, negative_sizes, positive_sizes = {
        "n k_bar": (32, [4] * (size // 4), [1] * 16),
        "n m_bar": (32, [1] * 16, [4] * (size // 4)),
        "sort": (1, [1] * size, [1] * size),
        "few large bags": (1, [size] * 4, [1] * 16),
    }[leading]
    k_bar, m_bar, m = sum(negative_sizes), sum(positive_sizes), len(positive_sizes)
    kinks = m + (k_bar if formulation == 1 else len(negative_sizes))
    bound = max(n * k_bar, n * m_bar, kinks * math.log2(kinks))
    sizes = np.array(negative_sizes + positive_sizes)
    positive = np.arange(len(sizes)) >= len(negative_sizes)
    values = np.random.default_rng(0).normal(size=(sizes.sum(), 1)).repeat(n, axis=1)
    X = np.vectorize(Counted)(values)

    Counted.operations = 0
    w = 1e6 * milkink._b_minus_a(X, sizes, positive)
    solution = milkink._scan(*milkink._kinks(X @ w, sizes, positive, formulation))
    assert not solution.separable  # so that Steps 1 and 2 ran
    assert bound / 2 <= Counted.operations <= 8 * bound


# 5. From end to end.


@each_fit
def test_worked_example(fit):
    """a = (0 + 7 + 2 + 3)/4 = 3 and b = (mean(1, 5) + 7)/2 = 5, so w = 2 and -beta = 9, 13.

    Formulation 1 has alpha = 1, 15, 5, 7. The slope goes from -4 to 0 at the fourth kink, 9.
    """
    bags, y = [[[0], [7]], [[1], [5]], [[2], [3]], [[7]]], [0, 1, 0, 1]
    model = fit(bags, y, M=1)
    assert (model.w.tolist(), model.gamma) == ([2], 9)
    assert model.scores(bags).tolist() == [5, 1, -3, 5]
    assert model.is_positive([[[4]], [[4.5]], [[5]]]).tolist() == [False, False, True]


@each_fit
@both_formulations
@for_all(
    0.5, problem=integer_bags(), M=st.sampled_from([0.5, 3, 1e6]), negative=st.sampled_from([0, -1])
)
def test_training_gives_normal_5_and_the_least_error_3(fit, formulation, problem, M, negative):
    bags, y, _ = problem
    a, b = np.array(barycenters(bags, y))
    assume((a != b).any())
    w, gamma, _, _ = fit(bags, np.where(y, 1, negative), M=M, formulation=formulation)
    least, _ = brute_force(*kinks_6_7(bags, y, w, formulation))
    assert w == pytest.approx(M * (b - a).astype(float), abs=1e-13 * M)
    assert error_3(bags, y, w, Fraction(gamma), formulation) - least < 1e-11 * M


@each_fit
def test_training_defaults_to_formulation_1_and_the_m_of_the_papers_experiments(fit):
    """The negative bag has two instances above the positive one, which only Formulation 1 feels."""
    bags, y = [[[-5], [-4], [2], [3]], [[1]]], [0, 1]
    w, gamma, _, _ = fit(bags, y)
    assert (w.tolist(), gamma) == ([2e6], 2 * 2e6 + 1)
    assert fit(bags, y, formulation=2).gamma == 1 * 2e6 - 1


@each_fit
@for_all(seed=seeds)
def test_a_new_bag_gets_its_largest_score_and_is_positive_above_0(fit, seed):
    model = fit(*gaussian_bags(seed), M=1)
    bags, _ = gaussian_bags(seed + 1)
    expected = np.array([max(dot(model.w, x) for x in bag) - model.gamma for bag in bags])
    assert model.scores(bags) == pytest.approx(expected)
    assert model.is_positive(bags).tolist() == (expected > 0).tolist()


@both_formulations
@for_all(0.25, seed=seeds)
def test_one_far_instance_makes_a_new_bag_positive(formulation, seed):
    def with_witnesses(bags, y):
        return [np.vstack([bag, [100 * label] * 3]) for bag, label in zip(bags, y, strict=True)], y

    w, gamma = milkink.train(*with_witnesses(*gaussian_bags(seed)), formulation=formulation)
    new_bags, new_y = with_witnesses(*gaussian_bags(seed + 1))
    assert (milkink.decide(new_bags, w, gamma) > 0).tolist() == (new_y == 1).tolist()


# 6. Invariances: changes to the data that leave each bag its score.


def scores(bags, y, formulation):
    return milkink.decide(bags, *milkink.train(bags, y, M=10, formulation=formulation))


@both_formulations
@for_all(0.25, seed=seeds, order=st.permutations(range(12)))
def test_the_order_of_the_bags_does_not_matter(formulation, seed, order):
    bags, y = gaussian_bags(seed)
    shuffled = scores([bags[i] for i in order], y[order], formulation)
    assert shuffled == pytest.approx(scores(bags, y, formulation)[order], abs=1e-9)


@both_formulations
@for_all(0.25, seed=seeds)
def test_the_order_of_the_instances_does_not_matter(formulation, seed):
    bags, y = gaussian_bags(seed)
    shuffled = scores([*map(np.random.default_rng(seed).permutation, bags)], y, formulation)
    assert shuffled == pytest.approx(scores(bags, y, formulation), abs=1e-9)


@both_formulations
@for_all(0.25, seed=seeds)
def test_translation_does_not_matter(formulation, seed):
    bags, y = gaussian_bags(seed)
    shift = np.random.default_rng(seed).normal(scale=20, size=3)
    moved = scores([bag + shift for bag in bags], y, formulation)
    assert moved == pytest.approx(scores(bags, y, formulation), abs=1e-9)


@both_formulations
@for_all(0.25, seed=seeds)
def test_rotation_does_not_matter(formulation, seed):
    bags, y = gaussian_bags(seed)
    Q, _ = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))
    turned = scores([bag @ Q for bag in bags], y, formulation)
    assert turned == pytest.approx(scores(bags, y, formulation), abs=1e-9)


@for_all(seed=seeds)
def test_the_formulations_coincide_when_negative_bags_are_singletons(seed):
    bags, y = gaussian_bags(seed)
    bags = [bag if label else bag[:1] for bag, label in zip(bags, y, strict=True)]
    assert scores(bags, y, 1).tolist() == scores(bags, y, 2).tolist()


# 7. Where the paper has no answer, the module gives none.

BAGS, Y = gaussian_bags(0)


@pytest.mark.parametrize(
    ("message", "call"),
    [
        ("both classes", lambda: milkink.train(BAGS, [1] * 12)),
        ("as 0 and 1 or -1 and 1", lambda: milkink.train(BAGS, Y + 1)),
        ("one label a bag", lambda: milkink.train(BAGS, Y[1:])),
        ("a bag is empty", lambda: milkink.train([*BAGS[1:], np.empty((0, 3))], Y)),
        ("one label a bag", lambda: milkink.train(BAGS[1:], Y)),
        ("a bag is empty", lambda: milkink.train([], [])),
        (r"lone row as \[row\]", lambda: milkink.train([*BAGS[1:], [1, 2, 3]], Y)),
        ("row of zeros; strip padding", lambda: milkink.train(np.eye(12, 2)[..., None], Y)),
        ("row of zeros; strip padding", lambda: milkink.decide(np.array([[[1], [0]]]), [1], 0)),
        ("row of zeros; strip padding", lambda: milkink.decide(np.array([[[0], [1]]]), [1], 0)),
        (r"empty or flat; .* as \[bag\]", lambda: milkink.train(np.ones((12, 3)), Y)),
        (r"over two axes; .* as bag\[0\]", lambda: milkink.train([np.ones((1, 2, 3))] * 12, Y)),
        ("features; an instance is a row", lambda: milkink.train([*BAGS[1:], [[1]]], Y)),
        ("a bag holds NaN", lambda: milkink.train([*BAGS[1:], [[0, np.nan, 0]]], Y)),
        ("masked", lambda: milkink.train([*BAGS[1:], np.ma.masked_less([[-1, 0, 1]], 0)], Y)),
        ("overflow", lambda: milkink.train([[[0]], [[1e200]]], [0, 1])),
        ("M must be a positive", lambda: milkink.train(BAGS, Y, M=0)),
        ("M must be a positive", lambda: milkink.train(BAGS, Y, M=np.inf)),
        ("M must be a positive", lambda: milkink.train(BAGS, Y, M=Y + 1)),
        ("classes coincide", lambda: milkink.train([[[1], [3]], [[2]]], [0, 1])),
        ("formulation 1 or 2", lambda: milkink.train(BAGS, Y, formulation=3)),
        ("3 features but w has 1", lambda: milkink.decide(BAGS, [1], 0)),
        ("3 features but w has 4", lambda: milkink.decide(BAGS, [1] * 4, 0)),
        ("finite w and gamma", lambda: milkink.decide(BAGS, [1, 1, 1], np.nan)),
        ("finite w and gamma", lambda: milkink.decide(BAGS, [1, np.nan, 1], 0)),
        ("scores are not finite", lambda: milkink.decide([[[1]], [[1e200]]], [1e200], 0)),
    ],
)
def test_bad_input_is_named(message, call):
    with pytest.raises(ValueError, match=message), np.errstate(over="ignore"):
        call()


def test_a_sparse_bag_is_refused_with_a_remedy():
    from scipy.sparse import csr_array  # which comes with cvxpy

    with pytest.raises(TypeError, match=r"sparse; pass bag.toarray\(\)"):
        milkink.train([*BAGS[1:], csr_array(BAGS[0])], Y)


@pytest.mark.parametrize(
    "bag", [[["1"]], [[b"1"]], [[1j]], np.ones((1, 1), "m8[s]"), np.array([["1"]], dtype=object)]
)
def test_only_real_numbers_are_features(bag):
    with pytest.raises(TypeError, match="real numbers; encode text, and divide durations"):
        milkink.train([[[0]], bag], [0, 1])


def test_bags_may_be_a_generator_of_any_real_numbers_and_w_a_column():
    bags = iter([[[1, Fraction(1, 2)]], [[3, 4]]])
    assert milkink.decide(bags, [[1], [10]], Fraction(1)).tolist() == [5, 42]


def test_a_solution_cannot_be_changed():
    with pytest.raises(AttributeError):
        milkink._scan(np.ones(1), np.ones(1)).gamma = 0


# 8. Below the head. A module that is cut at "End of the paper" leaves these out.


class OnDemand:
    """No more than a PyTorch Dataset promises: it is not iterable, and has no IndexError."""

    __iter__ = None

    def __init__(self, load, length):
        self.load, self.length, self.reads = load, length, []

    def __len__(self):
        return self.length

    def __getitem__(self, i):
        self.reads.append(i)
        return self.load(i)


def from_one_buffer(bags):
    """Each bag overwrites the one before, as a reader of files may."""
    buffer = np.empty((max(map(len, bags)), bags[0].shape[1]))

    def load(i):
        buffer[: len(bags[i])] = bags[i]
        return buffer[: len(bags[i])]

    return OnDemand(load, len(bags))


def table(bags, convert=np.asarray):
    """One table, with the first row of every bag, then the second rows, and so on."""
    ids = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    rows = np.argsort([j for bag in bags for j in range(len(bag))], kind="stable")
    return milkink.Bags(convert(np.vstack(bags)[rows]), -ids[rows])


def cell(bags):
    """A column of objects, as loadmat makes of a MATLAB cell."""
    column = np.empty((len(bags), 1), dtype=object)
    for i, bag in enumerate(bags):
        column[i, 0] = bag
    return column


FORMS = {  # of a list of float matrices that hold small integers
    "list": list,
    "nested tuples": lambda bags: tuple(tuple(map(tuple, bag.tolist())) for bag in bags),
    "mixed types": lambda bags: [b.astype(["i1", "f4", "f8"][i % 3]) for i, b in enumerate(bags)],
    "Decimals": lambda bags: [np.frompyfunc(Decimal, 1, 1)(bag) for bag in bags],
    "columns of rows": lambda bags: [cell(bag).ravel() for bag in bags],
    "cell": cell,
    "generator": iter,
    "on demand": from_one_buffer,
    "table": table,
    "table of int8": partial(table, convert=lambda X: X.astype("i1")),
    "table of named columns": partial(table, convert=lambda X: np.rec.fromarrays(X.T)),
    "part of a table": lambda bags: table([*bags[::-1], 9 + bags[0]])[-2::-1],
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
methods = st.sampled_from(["scan", "select"])
codings = st.sampled_from([[0, 1], [-1, 1], [False, True], [-1.0, 1.0]]).map(np.array)


@unless_a_head
@each_form
@for_all(0.25, problem=integer_bags(), formulation=st.sampled_from([1, 2]), coding=codings)
def test_every_form_of_the_bags_gives_normal_5_and_kinks_6_and_7(
    form, problem, formulation, coding
):
    bags, y, w = problem
    a, b = np.array(barycenters(bags, y))
    assume((a != b).any())
    matrices = [np.array(bag, dtype=float) for bag in bags]
    normal = pytest.approx(3 * (b - a).astype(float), abs=1e-12)
    assert milkink.barycenter_normal(form(matrices), coding[y], M=3) == normal
    assert milkink.MILKink(M=3).fit(form(matrices), coding[y]).coef_ == normal
    alpha, beta = milkink.kinks(form(matrices), coding[y], w, formulation=formulation)
    assert (alpha.tolist(), beta.tolist()) == kinks_6_7(bags, y, w, formulation)


@unless_a_head
@both_formulations
@for_all(problem=integer_bags(), data=st.data(), method=methods, coding=codings)
def test_a_fitted_model_follows_from_w_and_gamma(formulation, problem, data, method, coding):
    """All is exact, as the features and the normal are integers. A given normal ignores M."""
    bags, y, w = problem
    form = FORMS[data.draw(st.sampled_from(list(FORMS)))]
    normal = data.draw(st.sampled_from([w, lambda bags, y: w]))
    model = milkink.MILKink(M=3, method=method).set_params(formulation=formulation, normal=normal)
    model.fit(form([np.array(bag, dtype=float) for bag in bags]), coding[y])
    expected = solution_9(*kinks_6_7(bags, y, w, formulation))
    assert (model.coef_.tolist(), model.intercept_) == (w, -expected.gamma)
    assert (model.solution_, model.n_features_in_) == (expected, len(w))
    assert model.classes_.tolist() == coding.tolist()

    new = [np.array(bag) + 1.0 for bag in bags[::-1]]
    scores = [[dot(w, x) - expected.gamma for x in bag] for bag in new]
    is_positive = np.array([max(row) > 0 for row in scores], dtype=int)
    assert [row.tolist() for row in model.instance_scores(form(new))] == scores
    assert model.decision_function(form(new)).tolist() == [max(row) for row in scores]
    assert str(model.predict(form(new))) == str(coding[is_positive])  # with the type
    assert model.score(form(new), coding[y]) == np.mean(is_positive == y)


@unless_a_head
def test_a_bag_on_the_hyperplane_is_negative():
    model = milkink.MILKink(normal=[1]).fit([[[0]], [[4]]], [0, 1])
    near = [[[1.75]], [[2]], [[2.25]]]
    assert (model.predict(near).tolist(), model.score(near, [0, 0, 1])) == ([0, 0, 1], 1)


@unless_a_head
@pytest.mark.parametrize(
    ("last", "y"),
    [
        *[
            (np.array(bag), Y)
            for bag in ([["1"] * 3], [[1j] * 3], [[np.nan] * 3], [1, 2, 3], [[1]])
        ],
        *[(bag, Y) for bag in (np.empty((0, 3)), np.ma.masked_less([[-1, 0, 1]], 0))],
        *[(BAGS[-1], y) for y in (Y + 1, Y - 1, 0 * Y, Y[1:], np.arange(12) % 3 - 1, Y / 2)],
    ],
)
def test_the_estimator_refuses_what_train_refuses(last, y):
    for fit in (milkink.train, milkink.MILKink().fit):
        with pytest.raises((TypeError, ValueError), match=r"bag 11|a bag|the bags|^y "):
            fit([*BAGS[:-1], last], y)


@unless_a_head
@each_form
def test_many_bags_give_the_same_model_though_they_are_read_in_blocks(form):
    """One bag is larger than a block, and the others fill several."""
    rng = np.random.default_rng(0)
    sizes = rng.permutation([700, *rng.integers(1, 9, 300)])
    y = np.arange(len(sizes)) % 2
    bags = [rng.integers(-3, 4, (size, 200)).astype(float) for size in sizes]
    a = np.vstack(bags[::2]).mean(axis=0)
    b = np.mean([bag.mean(axis=0) for bag in bags[1::2]], axis=0)
    model = milkink.MILKink(M=1).fit(form(bags), y)
    expected = np.vstack(bags) @ (b - a) + model.intercept_
    np.testing.assert_allclose(model.coef_, b - a, atol=1e-12)
    np.testing.assert_allclose(np.hstack(model.instance_scores(form(bags))), expected, atol=1e-10)


@unless_a_head
def test_a_model_keeps_its_parameters_and_its_columns():
    defaults = {"formulation": 1, "M": None, "method": "scan", "normal": None}
    settings = {"formulation": 2, "M": 3, "method": "select", "normal": None}
    assert milkink.MILKink().get_params() == defaults
    named = [np.rec.fromarrays(bag.T, names="a,b,c") for bag in BAGS]
    model = pickle.loads(pickle.dumps(milkink.MILKink(**settings).fit(named, Y)))
    assert (model.get_params(), model.feature_names_in_.tolist()) == (settings, ["a", "b", "c"])
    assert model.solution_.gamma == pytest.approx(milkink.train(BAGS, Y, M=3, formulation=2)[1])
    with pytest.raises(ValueError, match="where fit saw 'a'"):
        model.predict([bag[["b", "a", "c"]] for bag in named])
    assert not hasattr(model.fit(BAGS, Y), "feature_names_in_")


@st.composite
def ids_and_key(draw):
    """The id of each row, and a slice, a mask or positions that choose among those bags."""
    names = draw(st.sampled_from([[7, 3, 5, -9], list("qpsr"), [2**63 + 1, 2**63 + 2, 5]]))
    ids = draw(st.lists(st.sampled_from(names), min_size=1, max_size=9))
    count = len(set(ids))
    masks = st.lists(st.booleans(), min_size=count, max_size=count).map(np.array)
    positions = st.lists(st.integers(-count, count - 1), max_size=6)
    return ids, draw(st.slices(count) | masks | positions)


@unless_a_head
@for_all(drawn=ids_and_key(), witness=st.integers(0, 8), coding=codings)
def test_bags_and_their_parts_group_the_rows_by_first_appearance(drawn, witness, coding):
    """Each row holds its own number."""
    ids, key = drawn
    whole = milkink.Bags(np.c_[: len(ids)], ids)
    in_order = np.array(list(dict.fromkeys(ids)), dtype=object)
    assert whole[key, ...].ids.tolist() == in_order[key].tolist()
    for bags, chosen in [(whole, in_order.tolist()), (whole[key], in_order[key].tolist())]:
        rows = [[j for j, id_j in enumerate(ids) if id_j == one] for one in chosen]
        assert (bags.ids.tolist(), len(bags), bags.shape) == (chosen, len(chosen), (len(chosen),))
        assert [bag.ravel().tolist() for bag in bags] == rows
        if chosen:
            in_the_table = sorted(j for row in rows for j in row)
            labels = bags.labels([coding[int(j == witness)] for j in in_the_table])
            assert labels.tolist() == [coding[int(witness in row)] for row in rows]
            assert bags.to_rows(rows).tolist() == in_the_table
            assert bags[-1].ravel().tolist() == rows[-1]


@unless_a_head
@pytest.mark.parametrize("method", ["scan", "select"])
def test_the_minimisers_of_many_kinks_run_from_the_kth_smallest_to_the_next(method):
    """The slope is #{kinks <= gamma} - K. NumPy's partition sorts a short array, but not these."""
    rng = np.random.default_rng(0)
    for case in range(1000):
        t = rng.normal(size=rng.integers(300, 5001)).round(2 if case % 4 == 0 else 15)
        K = rng.integers(1, len(t))
        low, high = np.sort(t)[K - 1 : K + 1]
        solution = milkink.solve(t[:K], -t[K:], method=method)
        assert (solution.gamma, solution.interval) == (low, (low, high))


LARGEST = sys.float_info.max
fractions = st.integers(-4, 4).map(lambda n: Fraction(n, 3)) | st.fractions()
floats = st.floats(allow_nan=False, allow_infinity=False) | st.sampled_from(
    [sign * x for x in (0.0, 5e-324, 1e-300, 1.0, 1e308, LARGEST) for sign in (-1, 1)]
)


def kink_lists(numbers):
    return st.tuples(*[st.lists(numbers, min_size=1, max_size=8)] * 2)


@unless_a_head
@for_all(kinks=kink_lists(fractions), gamma=fractions, method=methods, power=st.integers(-1, 1))
def test_fractions_get_an_exact_solution_and_certificate(kinks, gamma, method, power):
    scale = Fraction(10) ** (400 * power)  # which no float holds
    alpha, beta = ([t * scale for t in part] for part in kinks)
    solution = milkink.solve(alpha, beta, method=method)
    low, high = solution.interval
    assert solution == solution_9(alpha, beta)
    for bias in (gamma * scale, low, high):
        excess = error_8(alpha, beta, bias) - solution.error
        certificate = milkink.certify(alpha, beta, bias)
        assert bool(certificate) is (excess == 0)
        assert certificate == milkink.Certificate(
            ok=excess == 0,
            subdifferential=subdifferential_10_11(alpha, beta, bias),
            interval=(low, high),
            distance=max(low - bias, bias - high, 0),
            excess=excess,
        )
    assert {type(x) for x in (solution.gamma, solution.error, low, certificate.excess)} == {
        Fraction
    }


def assert_rounds(value, exact_value):
    assert type(value) is float
    if value == math.inf:
        assert exact_value > LARGEST
    else:
        assert abs(Fraction(value) - exact_value) <= Fraction(exact_value) / 10**14


@unless_a_head
@for_all(kinks=kink_lists(floats), gamma=floats, method=methods)
@example(kinks=([LARGEST], [-LARGEST]), gamma=0.0, method="scan")  # the midpoint overflows
@example(kinks=([-LARGEST], [LARGEST]), gamma=LARGEST, method="select")
@example(kinks=([LARGEST] * 2, [LARGEST] * 2), gamma=0.0, method="scan")  # the error does
@example(kinks=([1.0, 4, 6], [-2.0, -5]), gamma=math.nextafter(4, 0), method="scan")
def test_floats_of_any_size_get_the_exact_answer_rounded(kinks, gamma, method):
    expected = solution_9(*kinks)
    low, high = expected.interval
    solution = milkink.solve(*kinks, method=method)
    certificate = milkink.certify(*kinks, gamma)
    assert solution.interval == certificate.interval == (low, high)
    assert (solution.gamma, certificate.ok) == (float(expected.gamma), low <= gamma <= high)
    assert_rounds(solution.error, expected.error)
    assert_rounds(milkink.error(*kinks, gamma), error_8(*kinks, gamma))
    assert_rounds(certificate.excess, error_8(*kinks, gamma) - expected.error)


@unless_a_head
def test_error_overflows_only_if_its_true_value_does():
    ulp = math.ulp(LARGEST)
    alpha = [LARGEST - 2 * ulp, 0.625 * ulp, 0.625 * ulp, 0.75 * ulp]  # each addition rounds up
    assert milkink.error(alpha, [-1.0], 0.0) == error_8(alpha, [-1.0], 0) == LARGEST
    assert milkink.error([LARGEST, LARGEST], [-1.0], 0.0) == math.inf


@unless_a_head
@pytest.mark.parametrize("sign", [-1, 1])
def test_integers_become_fractions_only_past_2_to_the_53(sign):
    assert type(milkink.error(np.array([sign * 2**53, 0]), [0], 0)) is float
    for alpha in (np.array([sign * (2**53 + 1), 0]), [sign * (2**53 + 1), sign * 2.0**60]):
        assert type(milkink.error(alpha, [0], 0)) is Fraction
    assert milkink.error([Fraction(1, 2), np.int64(3)], [0], 0) == Fraction(7, 2)


@unless_a_head
@for_all(kinks=kink_lists(fractions), share=st.fractions(0, 3))
def test_a_certificate_allows_tol_times_the_largest_kink_and_no_more(kinks, share):
    _, (low, high) = brute_force(*kinks)
    room = share * max(map(abs, all_kinks(*kinks)))
    for bias, step in [(low - room, -H), (high + room, H)]:
        assert milkink.certify(*kinks, bias, tol=share)
        assert milkink.certify(*kinks, bias, tol=share + 1)
        assert str(milkink.certify(*kinks, bias + step, tol=share)).startswith("NOT optimal")


@unless_a_head
@pytest.mark.parametrize("gamma", [math.nan, math.inf, -math.inf])
def test_a_bias_that_is_not_finite_is_judged_wrong(gamma):
    for one in (1.0, Fraction(1)):
        fields = vars(milkink.certify([one], [-3], gamma, tol=1)).values()
        expected = [False, (math.nan, math.nan), (1, 3), abs(gamma), abs(gamma)]
        np.testing.assert_equal(list(fields), expected)
