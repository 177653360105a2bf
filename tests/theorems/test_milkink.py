"""The statements of the MIL-kink paper, as tests of milkink.py or of its head.

    Fuduli et al., "A heuristic approach for multiple instance learning by linear separation",
    Soft Computing, 2022, doi:10.1007/s00500-021-06713-1.

Put this file beside the module and run pytest. It needs numpy, hypothesis and cvxpy. Statements
are checked in integers and fractions wherever they can be, so that "equals" means equals. The main
ones run on every implementation that the module has: below a head, the estimator is among them.

From milkink-svmplus. SPDX-License-Identifier: MIT
"""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import cvxpy as cp
import numpy as np
import pytest
from hypothesis import HealthCheck, assume, core, given, settings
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


def for_all(**strategies):
    """Make a property test. It is seeded, unless --hypothesis-seed or a profile says otherwise."""
    has_no_profile = settings.default is settings.get_profile("default")
    is_seeded = has_no_profile or settings.default.derandomize
    chosen = settings(
        max_examples=60 if has_no_profile else settings.default.max_examples,
        derandomize=is_seeded and core.global_force_seed is None,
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


def every_pattern():
    return [(alpha, beta) for alpha, beta in patterns(8) if alpha and beta]


# 3. The implementations.

IS_WHOLE = hasattr(milkink, "__version__")  # a head ends before that line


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


def as_table(bags):
    """One table, with the first row of every bag, then the second rows, and so on."""
    ids = np.repeat(np.arange(len(bags)), [len(bag) for bag in bags])
    rows = np.argsort([j for bag in bags for j in range(len(bag))], kind="stable")
    return milkink.Bags(np.vstack(bags)[rows], ids[rows])


def by_estimator(bags, y, form=list, **options):
    model = milkink.MILKink(**options).fit(form(bags), y)
    return Model(
        model.coef_,
        -model.intercept_,
        lambda new: model.decision_function(form(new)),
        lambda new: model.predict(form(new)) == 1,
    )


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
each_fit = each(
    "fit",
    {"train": by_train},
    {
        "steps": by_steps,
        "MILKink scan": by_estimator,
        "MILKink select": partial(by_estimator, method="select"),
        "MILKink on Bags": partial(by_estimator, form=as_table),
    },
)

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
@for_all(problem=integer_bags(), gamma=biases)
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
@for_all(problem=integer_bags())
def test_equations_6_and_7_give_the_kinks(kinks, formulation, problem):
    alpha, beta = kinks(*problem, formulation=formulation)
    assert (alpha.tolist(), beta.tolist()) == kinks_6_7(*problem, formulation)


@each_solve
@both_formulations
@for_all(problem=integer_bags() | seeds.map(lambda seed: Problem(*gaussian_bags(seed), [1, 2, 3])))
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
@for_all(data=st.data())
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
@for_all(data=st.data(), holds_14=st.booleans())
def test_proposition_1_error_is_zero_if_and_only_if_14_holds(solve, formulation, data, holds_14):
    alpha, beta = data.draw(exact_kinks(formulation, holds_14))
    least, _ = brute_force(alpha, beta)
    solution = solve(alpha, beta)
    assert (max(alpha) <= min(-beta)) is holds_14
    assert (least == 0) is (solution.error == 0) is solution.separable is holds_14


@each_solve
@both_formulations
@for_all(data=st.data(), share=st.fractions(0, 1))
def test_proposition_1_every_point_of_the_interval_is_optimal(solve, formulation, data, share):
    alpha, beta = data.draw(exact_kinks(formulation, separable=True))
    gamma_alpha, gamma_beta = max(alpha), min(-beta)
    solution = solve(alpha, beta)
    assert milkink._error(alpha, beta, gamma_alpha + share * (gamma_beta - gamma_alpha)) == 0
    assert solution.interval == (gamma_alpha, gamma_beta)
    assert solution.gamma == (gamma_alpha + gamma_beta) / 2


@each_solve
@both_formulations
@for_all(data=st.data())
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
    for alpha, beta in cases:
        least, (low, high) = brute_force(alpha, beta)
        gamma = low if least else (low + high) / 2
        expected = milkink.Solution(gamma, (low, high), least, separable=least == 0)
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
@pytest.mark.parametrize("leading", ["n k_bar", "n m_bar", "sort"])
def test_proposition_2_the_operations_are_at_most_a_constant_times_p(formulation, leading, size):
    """Each term of p leads in turn. The constant of 8 is the same at every size."""
    n, negative_sizes, positive_sizes = {
        "n k_bar": (32, [4] * (size // 4), [1] * 16),
        "n m_bar": (32, [1] * 16, [4] * (size // 4)),
        "sort": (1, [1] * size, [1] * size),
    }[leading]
    k_bar, m_bar, m = sum(negative_sizes), sum(positive_sizes), len(positive_sizes)
    p = max(n * k_bar, n * m_bar, (m + k_bar) * math.log2(m + k_bar))
    sizes = np.array(negative_sizes + positive_sizes)
    positive = np.arange(len(sizes)) >= len(negative_sizes)
    values = np.random.default_rng(0).normal(size=(sizes.sum(), 1)).repeat(n, axis=1)
    X = np.vectorize(Counted)(values)

    Counted.operations = 0
    w = 1e6 * milkink._b_minus_a(X, sizes, positive)
    solution = milkink._scan(*milkink._kinks(X @ w, sizes, positive, formulation))
    assert not solution.separable  # so that Steps 1 and 2 ran
    assert p / 2 <= Counted.operations <= 8 * p


@unless_a_head
@both_formulations
@for_all(data=st.data(), share=st.fractions(0, 1))
def test_certify_accepts_every_minimiser_and_rejects_a_step_beyond(formulation, data, share):
    alpha, beta = data.draw(exact_kinks(formulation))
    least, (low, high) = brute_force(alpha, beta)
    assert milkink.certify(alpha, beta, low + share * (high - low))
    for spoiled in (low - H, high + H):
        certificate = milkink.certify(alpha, beta, spoiled)
        assert not certificate
        assert certificate.excess == error_8(alpha, beta, spoiled) - least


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
    problem=integer_bags(), M=st.sampled_from([0.5, 3, 1e6]), negative=st.sampled_from([0, -1])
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
@for_all(seed=seeds)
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
@for_all(seed=seeds, order=st.permutations(range(12)))
def test_the_order_of_the_bags_does_not_matter(formulation, seed, order):
    bags, y = gaussian_bags(seed)
    shuffled = scores([bags[i] for i in order], y[order], formulation)
    assert shuffled == pytest.approx(scores(bags, y, formulation)[order], abs=1e-9)


@both_formulations
@for_all(seed=seeds)
def test_the_order_of_the_instances_does_not_matter(formulation, seed):
    bags, y = gaussian_bags(seed)
    shuffled = scores([*map(np.random.default_rng(seed).permutation, bags)], y, formulation)
    assert shuffled == pytest.approx(scores(bags, y, formulation), abs=1e-9)


@both_formulations
@for_all(seed=seeds)
def test_translation_does_not_matter(formulation, seed):
    bags, y = gaussian_bags(seed)
    shift = np.random.default_rng(seed).normal(scale=20, size=3)
    moved = scores([bag + shift for bag in bags], y, formulation)
    assert moved == pytest.approx(scores(bags, y, formulation), abs=1e-9)


@both_formulations
@for_all(seed=seeds)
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
        (r"reshape\(1, -1\)", lambda: milkink.train([*BAGS[1:], [1, 2, 3]], Y)),
        ("row of zeros; strip padding", lambda: milkink.train(np.eye(12, 2)[..., None], Y)),
        ("row of zeros; strip padding", lambda: milkink.decide(np.array([[[1], [0]]]), [1], 0)),
        ("row of zeros; strip padding", lambda: milkink.decide(np.array([[[0], [1]]]), [1], 0)),
        ("empty or flat", lambda: milkink.train(np.ones((12, 3)), Y)),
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
