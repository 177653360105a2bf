"""The paper's statements, in exact arithmetic and for both formulations."""

from fractions import Fraction

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import milkink
import references as ref
import strategies as gen

pytestmark = pytest.mark.parametrize("formulation", [1, 2])
H = Fraction(1, 100)  # less than the distance between any two different kinks or biases


def near_a_kink(alpha, beta):
    return st.sampled_from(ref.all_kinks(alpha, beta)) | gen.biases


def test_worked_example(formulation):
    """a = (0 + 2 + 7)/3 = 3 and b = (mean(1, 5) + 7)/2 = 5, so w = 2.

    Formulation 1 has alpha = 1, 15, 5 and -beta = 9, 13. The slope goes from -3 to 0 at the third
    kink, 9, and turns positive at 13. There e = 15 - 9. Formulation 2 drops the idle kink 1.
    """
    bags, y = [[[0], [7]], [[1], [5]], [[2]], [[7]]], [0, 1, 0, 1]
    model = milkink.MILKink(M=1, formulation=formulation).fit(bags, y)
    alpha, beta = milkink.kinks(bags, y, [2], formulation=formulation)
    assert alpha.tolist() == {1: [1, 15, 5], 2: [15, 5]}[formulation]
    assert beta.tolist() == [-9, -13]
    assert (*model.coef_, model.intercept_) == pytest.approx((2, -9))
    assert model.solution_.interval == pytest.approx((9, 13))
    assert model.solution_.error == pytest.approx(6)
    assert model.decision_function(bags) == pytest.approx([5, 1, -5, 5])
    assert model.predict(bags).tolist() == [1, 1, 0, 1]
    assert model.score(bags, y) == 0.75


@given(problem=gen.integer_bags(), M=st.sampled_from([1e3, 1e6]))
def test_equation_5_gives_the_normal(formulation, problem, M):
    a, b = ref.barycenters(problem.bags, problem.y)
    assume(a != b)
    expected = pytest.approx([M * float(q - p) for p, q in zip(a, b, strict=True)], abs=1e-13 * M)
    assert milkink.barycenter_normal(problem.bags, problem.y, M=M) == expected
    assert milkink.MILKink(M=M, formulation=formulation).fit(*problem[:2]).coef_ == expected


@pytest.mark.filterwarnings("ignore:the scores w.x span")
@given(problem=gen.integer_bags())
def test_hyperplanes_after_5_pass_through_a_and_b(formulation, problem):
    a, b = ref.barycenters(problem.bags, problem.y)
    assume(a != b)
    w = milkink.MILKink(M=1, formulation=formulation).fit(*problem[:2]).coef_
    gamma_minus, gamma_plus = ref.dot(a, b) - ref.dot(a, a), ref.dot(b, b) - ref.dot(a, b)
    assert abs(ref.dot(w, a) - gamma_minus) < 1e-13  # w itself is rounded: thirds are not floats
    assert abs(ref.dot(w, b) - gamma_plus) < 1e-13


@pytest.mark.filterwarnings("ignore:the scores w.x span")
@given(rows=st.lists(st.tuples(*[st.integers(-9, 9)] * 3), min_size=10, max_size=10))
def test_hyperplanes_after_5_pass_exactly_through_dyadic_barycenters(formulation, rows):
    bags, y = [rows[:1], rows[1:4], rows[4:6], rows[6:]], [0, 0, 1, 1]  # every mean is a float
    a, b = ref.barycenters(bags, y)
    assume(a != b)
    w = milkink.MILKink(M=1, formulation=formulation).fit(bags, y).coef_
    assert w.tolist() == [q - p for p, q in zip(a, b, strict=True)]
    assert ref.dot(w, a) == ref.dot(a, b) - ref.dot(a, a)
    assert ref.dot(w, b) == ref.dot(b, b) - ref.dot(a, b)


@given(problem=gen.integer_bags())
def test_equations_6_and_7_give_the_kinks(formulation, problem):
    alpha, beta = milkink.kinks(*problem, formulation=formulation)
    assert (alpha.tolist(), beta.tolist()) == ref.kinks_6_7(*problem, formulation)


@given(problem=gen.integer_bags(), gamma=gen.biases)
def test_equation_3_equals_equation_8(formulation, problem, gamma):
    alpha, beta = milkink.kinks(*problem, formulation=formulation)
    assert milkink.error(alpha, beta, gamma) == ref.error_3(*problem, gamma, formulation)


@given(problem=gen.integer_bags(), shift=st.integers(0, 5))
def test_error_is_zero_exactly_when_1_and_2_hold(formulation, problem, shift):
    bags, y, w = problem
    bags = [(np.array(bags[i]) + shift * y[i] * np.array(w)).tolist() for i in range(len(y))]
    alpha, beta = milkink.kinks(bags, y, w, formulation=formulation)
    for gamma in (Fraction(t) + step for t in ref.all_kinks(alpha, beta) for step in (-H, 0, H)):
        assert (milkink.error(alpha, beta, gamma) == 0) == ref.separates(bags, y, w, gamma)


@given(data=st.data())
def test_equation_12_is_the_sum_of_10_and_11(formulation, data):
    kinks = data.draw(gen.exact_kinks(formulation))
    gamma = data.draw(near_a_kink(*kinks))
    assert milkink.subdifferential(*kinks, gamma) == ref.subdifferential_10_11(*kinks, gamma)


@given(data=st.data())
def test_equation_12_gives_the_one_sided_differences(formulation, data):
    kinks = data.draw(gen.exact_kinks(formulation))
    gamma = data.draw(near_a_kink(*kinks))
    left, middle, right = (ref.error_8(*kinks, gamma + step) for step in (-H, 0, H))
    assert milkink.subdifferential(*kinks, gamma) == ((middle - left) / H, (right - middle) / H)


@given(problem=gen.integer_bags())
def test_slopes_at_both_ends(formulation, problem):
    negative, positive = ref.split(problem.bags, problem.y)
    k = sum(map(len, negative)) if formulation == 1 else len(negative)
    kinks = milkink.kinks(*problem, formulation=formulation)
    t = ref.all_kinks(*kinks)
    assert milkink.subdifferential(*kinks, t[0] - 0.5) == (-k, -k)
    assert milkink.subdifferential(*kinks, t[-1] + 0.5) == (len(positive), len(positive))


@given(data=st.data())
def test_jump_at_a_kink_is_its_multiplicity(formulation, data):
    kinks = data.draw(gen.exact_kinks(formulation))
    gamma = data.draw(near_a_kink(*kinks))
    left, right = milkink.subdifferential(*kinks, gamma)
    assert right - left == ref.all_kinks(*kinks).count(gamma)


@given(data=st.data(), separable=st.booleans(), method=gen.methods)
def test_proposition_1_error_is_zero_if_and_only_if_14_holds(formulation, data, separable, method):
    alpha, beta = data.draw(gen.exact_kinks(formulation, separable))
    solution = milkink.solve(alpha, beta, method=method)
    assert (max(alpha) <= min(-b for b in beta)) is separable
    assert (solution.error == 0) is solution.separable is separable
    assert (ref.brute_force(alpha, beta)[0] == 0) is separable


@given(data=st.data(), share=st.fractions(0, 1), method=gen.methods)
def test_proposition_1_every_point_of_the_interval_is_optimal(formulation, data, share, method):
    alpha, beta = data.draw(gen.exact_kinks(formulation, separable=True))
    low, high = max(alpha), min(-b for b in beta)
    solution = milkink.solve(alpha, beta, method=method)
    assert (solution.interval, solution.gamma) == ((low, high), (low + high) / 2)
    assert milkink.error(alpha, beta, low + share * (high - low)) == 0
    assert milkink.certify(alpha, beta, low + share * (high - low))


@given(data=st.data(), method=gen.methods)
def test_theorem_1_an_optimal_kink_lies_between_gamma_beta_and_alpha(formulation, data, method):
    alpha, beta = data.draw(gen.exact_kinks(formulation, separable=False))
    solution = milkink.solve(alpha, beta, method=method)
    left, right = ref.subdifferential_10_11(alpha, beta, solution.gamma)
    assert solution.gamma in ref.all_kinks(alpha, beta)
    assert min(-b for b in beta) <= solution.gamma <= solution.interval[1] <= max(alpha)
    assert left <= 0 <= right


@given(data=st.data(), method=gen.methods)
def test_minimisers_lie_between_two_order_statistics(formulation, data, method):
    alpha, beta = data.draw(gen.exact_kinks(formulation))
    t, K = ref.all_kinks(alpha, beta), len(alpha)
    assert ref.brute_force(alpha, beta)[1] == (t[K - 1], t[K])
    assert milkink.solve(alpha, beta, method=method).interval == (t[K - 1], t[K])


@given(problem=gen.integer_bags() | gen.seeds.map(gen.gaussian_bags), method=gen.methods)
def test_solution_agrees_with_the_linear_program(formulation, problem, method):
    w = problem[2] if len(problem) == 3 else [1, 2, 3]
    alpha, beta = milkink.kinks(*problem[:2], w, formulation=formulation)
    solution = milkink.solve(alpha, beta, method=method)
    value, gamma = ref.linear_program(alpha, beta)
    tol = 1e-6 * max(1, *abs(alpha), *abs(beta))
    assert solution.error == pytest.approx(value, abs=tol)
    assert solution.interval[0] - tol <= gamma <= solution.interval[1] + tol
