"""Each file, cut at the end of the paper, is a program that gives what the whole file gives."""

import doctest

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import milkink
import strategies as gen
import svmplus
from heads import head_of, imported_head
from test_milkink import gaussian_bags
from test_svmplus import noisy_points, seeds

MIL, SVM = imported_head("milkink"), imported_head("svmplus")
X, _, _ = noisy_points(0, n=12)


@pytest.mark.parametrize(("name", "alone"), [("milkink", MIL), ("svmplus", SVM)])
def test_a_head_is_short_and_passes_its_own_doctest(name, alone):
    assert head_of(name).count("\n") <= 215
    example = doctest.DocTestParser().get_doctest(alone.__doc__, dict(vars(alone)), name, name, 0)
    result = doctest.DocTestRunner().run(example)
    assert (result.failed, result.attempted > 1) == (0, True)


@given(seeds, st.sampled_from([1, 2]), st.sampled_from([None, 10, 1e6]), st.sampled_from([0, -1]))
def test_the_head_of_milkink_is_what_fit_computes(seed, formulation, M, negative):
    bags, y = gaussian_bags(seed)
    bags = [bag / 10 ** (seed % 5) for bag in bags]  # so that the default M varies
    w, gamma = MIL.train(bags, np.where(y, 1, negative), M=M, formulation=formulation)
    model = milkink.MILKink(M=M, formulation=formulation).fit(bags, y)
    assert (w.tolist(), gamma) == (model.coef_.tolist(), -model.intercept_)
    assert MIL.decide(bags, w, gamma).tolist() == model.decision_function(bags).tolist()


KERNELS = {
    "linear": lambda module, A, B: module.linear(A, B),
    "poly": lambda module, A, B: module.poly(A, B, 2),
    "rbf": lambda module, A, B: module.rbf(A, B, 0.3),
}
kernels, costs = st.sampled_from([*KERNELS]), st.sampled_from([0.1, 1, 3])


@settings(max_examples=settings.default.max_examples // 2)
@given(seeds, kernels, kernels, costs, costs)
@pytest.mark.filterwarnings("ignore:w = 0")
def test_the_head_of_svmplus_is_what_fit_computes(seed, kernel, kernel_star, C, gamma):
    A, y, A_star = noisy_points(seed, n=25)
    grams = KERNELS[kernel](SVM, A, A), KERNELS[kernel_star](SVM, A_star, A_star)
    alpha, b = SVM.train(*grams, y, C=C, gamma=gamma)
    model = svmplus.SVMPlus(C=C, gamma=gamma, kernel_x=kernel, kernel_xstar=kernel_star)
    model.set_params(degree_x=2, degree_xstar=2, gamma_x=0.3, gamma_xstar=0.3, solver="numpy")
    expected = model.fit(A, y, X_star=A_star).decision_function(X)
    scores = SVM.decide(KERNELS[kernel](SVM, X, A), y, alpha, b)
    assert scores == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("module", [MIL, milkink])
def test_the_head_of_milkink_on_musk(module):
    """61 of 92 is the count of an independent implementation, under the same ten folds."""
    pytest.importorskip("mil")
    data = pytest.importorskip("benchmarks.datasets").mil_set("musk1")
    correct = 0
    for train, test in data.folds():
        scores = module.decide(list(test.bags), *module.train(list(train.bags), train.y))
        model = milkink.MILKink().fit(train.bags, train.y)
        assert scores == pytest.approx(model.decision_function(test.bags))
        correct += np.count_nonzero((scores > 0) == test.y)
    assert correct == 61


@pytest.mark.parametrize("module", [SVM, svmplus])
def test_the_head_of_svmplus_on_breast_cancer(module):
    A, y, A_star = gen.cancer()
    train, test = slice(0, None, 4), slice(1, None, 4)
    grams = module.rbf(A[train], A[train], 0.1), module.rbf(A_star[train], A_star[train], 0.05)
    alpha, b = module.train(*grams, y[train])
    scores = module.decide(module.rbf(A[test], A[train], 0.1), y[train], alpha, b)
    model = svmplus.SVMPlus(gamma_x=0.1, gamma_xstar=0.05, solver="numpy")
    model.fit(A[train], y[train], X_star=A_star[train])
    assert scores == pytest.approx(model.decision_function(A[test]), abs=1e-3)
    assert np.mean(np.sign(scores) == y[test]) > 0.9
