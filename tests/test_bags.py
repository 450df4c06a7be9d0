from itertools import pairwise

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from msa_lib.data.treebank import parse_trees
from msa_lib.models.rntn.bags import BagOfWords, BagSettings
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.training.task import Variant


def phrases(forest, nodes=None):
    return [forest.phrase(node) for node in (range(len(forest.labels)) if nodes is None else nodes)]


def vectorizer(bigrams):
    def features(text):
        words = text.lower().split(" ")
        return words + [" ".join(pair) for pair in pairwise(words) if bigrams]

    return CountVectorizer(analyzer=features)


@pytest.mark.parametrize("bigrams", [False, True])
@pytest.mark.parametrize("examples", ["nodes", "sentences"])
def test_naive_bayes_equals_scikit_learn_on_the_phrases_as_text(sample, task, bigrams, examples):
    nodes = sample.train.roots if examples == "sentences" else np.arange(len(sample.train.labels))
    counts = vectorizer(bigrams)
    plain = MultinomialNB(alpha=0.5).fit(
        counts.fit_transform(phrases(sample.train, nodes)), sample.train.labels[nodes]
    )
    model = task.solve(Variant(BagOfWords, BagSettings("nb", bigrams, 0.5, examples)))
    for forest in (sample.test, parse_trees(["[[unheard of] [not [good zebra]]]", "[the]"])):
        expected = plain.predict_proba(counts.transform(phrases(forest)))
        np.testing.assert_allclose(task.predict(model, forest), expected, atol=1e-4)


def test_the_svm_agrees_with_scikit_learn_on_the_phrases_as_text(sample, task):
    counts = vectorizer(bigrams=False)
    plain = LinearSVC().fit(
        normalize(counts.fit_transform(phrases(sample.train))), sample.train.labels
    )
    model = task.solve(Variant(BagOfWords, BagSettings("svm", unit_length=True)))
    expected = plain.predict(normalize(counts.transform(phrases(sample.test))))
    assert (task.predict(model, sample.test).argmax(axis=1) == expected).mean() > 0.98


@pytest.mark.parametrize("learner", ["nb", "svm"])
def test_classes_that_training_lacks_are_never_predicted(learner):
    forest = parse_trees(["(1 bad)", "(3 good)"] * 3)
    task = TreeTask(forest, forest)
    probabilities = task.predict(task.solve(Variant(BagOfWords, BagSettings(learner))), forest)
    assert probabilities.argmax(axis=1).tolist() == [1, 3] * 3
    assert probabilities[:, [0, 2, 4]].max() == 0
