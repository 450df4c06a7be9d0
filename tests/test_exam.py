import numpy as np
import pytest
from sklearn.metrics import accuracy_score

from msa_lib.data.splits import Splits
from msa_lib.data.treebank import parse_trees
from msa_lib.papers.rntn.exam import Exam
from msa_lib.papers.rntn.probes import but_cases, negation_pairs

CONTRASTS = [
    "(3 (1 (1 (1 (1 dull) (2 start)) (2 ,)) (2 but)) (3 (3 fine) (2 end)))",
    "(3 (1 slow) (3 (2 ,) (3 (2 But) (3 warm))))",
    "(3 (3 (3 warm) (2 but)) (3 wise))",
    "(1 (2 But) (1 slow))",
    "(1 (1 slow) (2 but))",
]
NEGATIONS = [
    "(1 (2 Not) (3 good))",
    "(2 (2 (2 is) (2 n't)) (1 (2 so) (1 bad)))",
    "(3 (2 not) (4 great))",
    "(1 (2 never) (1 bad))",
    "(1 (2 too) (3 sweet))",
]


def texts(forest, nodes):
    return [[forest.phrase(node) for node in row] for row in nodes]


def measured(train, test, probabilities):
    exam = Exam(Splits(train, train, test))
    scores = exam.scores({("model", 0): exam.answers(probabilities)})
    return {name: {k: m.value for k, m in seeds[0].items()} for name, seeds in scores.items()}


def test_but_cases_need_two_sides_that_differ():
    forest = parse_trees(CONTRASTS)
    assert texts(forest, but_cases(forest)) == [
        ["dull start ,", "fine end", "dull start , but fine end"],
        ["slow", "warm", "But warm"],
    ]


def test_negation_pairs_need_a_negator_and_a_change():
    forest = parse_trees(NEGATIONS)
    positives, negatives = negation_pairs(forest)
    assert texts(forest, positives) == [["good", "Not good"]]
    assert texts(forest, negatives) == [["so bad", "is n't so bad"]]


def test_probes_pass_the_true_labels_and_fail_a_model_that_ignores_structure():
    forest = parse_trees(CONTRASTS + NEGATIONS)
    perfect = measured(forest, forest, np.eye(5)[forest.labels])["model"]
    assert [perfect[m] for m in ("x_but_y", "negated_positive", "negated_negative")] == [100] * 3
    assert (perfect["positive_drop"], perfect["positive_rise"]) == (100, 0)
    labels = forest.labels.copy()
    labels[but_cases(forest)[0, 2]] = 1
    for pairs in negation_pairs(forest):
        labels[pairs[:, 1]] = labels[pairs[:, 0]]
    blind = measured(forest, forest, np.eye(5)[labels])["model"]
    assert [blind[m] for m in ("x_but_y", "negated_positive", "negated_negative")] == [50, 0, 0]


def test_the_table_and_the_subsets_equal_plain_counting(sample):
    test = sample.test
    probabilities = np.random.default_rng(0).dirichlet(np.ones(5), len(test.labels))
    found = measured(sample.train, test, probabilities)["model"]
    is_root = np.isin(np.arange(len(test.labels)), test.roots)
    known = {sample.train.phrase(n).lower() for n in range(len(sample.train.labels))}
    is_new = [test.phrase(n).lower() not in known for n in range(len(test.labels))]
    fine = {
        "acc5_all": test.lengths > 0,
        "acc5_root": is_root,
        "acc5_new_phrases": is_new,
        "acc5_length_4-5": np.isin(test.lengths, [4, 5]),
    }
    for metric, nodes in fine.items():
        assert found[metric] == pytest.approx(
            100 * accuracy_score(test.labels[nodes], probabilities[nodes].argmax(axis=1))
        )
    positive = probabilities @ [-1, -1, 0, 1, 1] > 0
    for metric, nodes in {
        "acc2_all": test.labels != 2,
        "acc2_root": is_root & (test.labels != 2),
    }.items():
        assert found[metric] == pytest.approx(
            100 * accuracy_score(test.labels[nodes] > 2, positive[nodes])
        )


def test_extreme_ngrams_are_the_top_ten_distinct_phrases():
    forest = parse_trees(
        ["(4 best)"] * 9 + [f"(3 g{i})" for i in range(9)] + [f"(0 b{i})" for i in range(10)]
    )
    found = measured(forest, forest, np.eye(5)[forest.labels])["model"]
    assert (found["most_positive_1"], found["most_negative_1"]) == (pytest.approx(3.1), 0)


def test_the_majority_comes_from_training_and_the_best_constant_from_test():
    train, test = parse_trees(["(4 a)", "(4 b)", "(0 c)"]), parse_trees(["(4 a)"] + ["(0 d)"] * 3)
    found = measured(train, test, np.eye(5)[test.labels])
    assert (found["majority"]["acc5_root"], found["best-constant"]["acc5_root"]) == (25, 75)
    assert (found["majority"]["acc2_root"], found["best-constant"]["acc2_root"]) == (25, 75)
