import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import pearsonr
from sklearn import metrics as sk

from msa_lib.evaluation.metrics import Groups, accuracy, correlation, f1, mean

items = st.lists(st.tuples(*[st.integers(0, 3)] * 3), min_size=1, max_size=40)


@given(items, st.lists(st.integers(1, 3), min_size=4, max_size=4))
def test_classification_equals_scikit_learn_however_groups_are_repeated(items, repeats):
    gold, predicted, ids = np.array(items).T
    groups, weights = Groups(ids, 4), np.take(repeats, ids)

    def resampled(measure):
        return measure.formula(repeats @ measure.sums)

    def plain_f1(average, labels=None):
        return 100 * sk.f1_score(
            gold, predicted, average=average, labels=labels, sample_weight=weights, zero_division=0
        )

    assert resampled(accuracy(gold, predicted, groups)) == pytest.approx(
        100 * sk.accuracy_score(gold, predicted, sample_weight=weights)
    )
    for average in ("macro", "weighted"):
        assert resampled(f1(gold, predicted, groups, average, range(4))) == pytest.approx(
            plain_f1(average)
        )
    assert resampled(f1(gold, predicted, groups, "micro", [1, 2, 3])) == pytest.approx(
        plain_f1("micro", [1, 2, 3])
    )


@given(st.integers(0, 1000))
def test_regression_equals_scikit_learn_and_scipy(seed):
    rng = np.random.default_rng(seed)
    gold, groups = rng.normal(50, size=30), Groups(rng.integers(5, size=30), 5)
    predicted = gold + rng.normal(size=30)
    assert mean(abs(gold - predicted), groups).value == pytest.approx(
        sk.mean_absolute_error(gold, predicted)
    )
    assert correlation(gold, predicted, groups).value == pytest.approx(pearsonr(gold, predicted)[0])
