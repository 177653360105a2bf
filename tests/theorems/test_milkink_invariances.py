"""Changes to the data that must not change the classifier."""

import numpy as np
from hypothesis import given

import milkink
import strategies as gen


def fit(bags, y, formulation):
    return milkink.MILKink(formulation=formulation).fit(bags, y)


def assert_same_scores(original, changed, order=slice(None)):
    """Compare two (bags, y, formulation), to a tolerance relative to the largest kink."""
    models = [fit(*problem) for problem in (original, changed)]
    kinks = [
        milkink.kinks(*p[:2], m.coef_) for p, m in zip((original, changed), models, strict=True)
    ]
    np.testing.assert_allclose(
        models[1].decision_function(changed[0]),
        models[0].decision_function(original[0])[order],
        rtol=0,
        atol=1e-10 * max(abs(t).max() for pair in kinks for t in pair),
    )


@given(gen.seeds, gen.formulations)
def test_order_of_bags_does_not_matter(seed, formulation):
    bags, y = gen.gaussian_bags(seed)
    order = np.random.default_rng(seed + 1).permutation(len(y))
    shuffled = [bags[i] for i in order]
    assert_same_scores((bags, y, formulation), (shuffled, y[order], formulation), order)


@given(gen.seeds, gen.formulations)
def test_order_of_instances_does_not_matter(seed, formulation):
    bags, y = gen.gaussian_bags(seed)
    shuffled = list(map(np.random.default_rng(seed).permutation, bags))
    assert_same_scores((bags, y, formulation), (shuffled, y, formulation))


@given(gen.seeds, gen.formulations)
def test_translation_does_not_matter(seed, formulation):
    bags, y = gen.gaussian_bags(seed)
    shift = np.random.default_rng(seed).normal(scale=20, size=3)
    assert_same_scores((bags, y, formulation), ([bag + shift for bag in bags], y, formulation))


@given(gen.seeds, gen.formulations)
def test_rotation_does_not_matter(seed, formulation):
    bags, y = gen.gaussian_bags(seed)
    Q = np.linalg.qr(np.random.default_rng(seed).normal(size=(3, 3)))[0]
    assert_same_scores((bags, y, formulation), ([bag @ Q for bag in bags], y, formulation))


@given(gen.seeds)
def test_formulations_coincide_when_negative_bags_are_singletons(seed):
    bags, y = gen.gaussian_bags(seed)
    bags = [bag if label else bag[:1] for bag, label in zip(bags, y, strict=True)]
    assert fit(bags, y, 1).solution_ == fit(bags, y, 2).solution_
