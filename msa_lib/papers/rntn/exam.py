"""Everything that the chapter measures on the test split."""

import numpy as np

from msa_lib.data.forest import NEUTRAL, SENTIMENTS, Forest
from msa_lib.data.splits import Splits, seen_in
from msa_lib.evaluation.metrics import Groups, Measure, mean, share
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.papers.exam import BaseExam
from msa_lib.papers.rntn.probes import but_cases, negation_pairs
from msa_lib.papers.rntn.task import leans_positive, table_measures

LENGTH_BANDS = {
    "1": (1, 1),
    "2": (2, 2),
    "3": (3, 3),
    "4-5": (4, 5),
    "6-10": (6, 10),
    "11-20": (11, 20),
    "21+": (21, np.inf),
}
SHORT, LONG = (1, 5), LENGTH_BANDS["21+"]
NGRAM_SIZES = range(1, 11)
TOP = 10


class SentenceExam(BaseExam):
    """For a table, which labels only whole sentences."""

    def cases(self) -> dict[str, int]:
        return {"new_sentences": int(self.is_new.sum())}

    def answers(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        return {"classes": self.goal.answers(probabilities[self.test.roots])}


class Exam:
    columns = ("acc5_all", "acc5_root", "acc2_all", "acc2_root")

    def __init__(self, splits: Splits[Forest]) -> None:
        self.train, self.test = splits.train, splits.test
        test = self.test
        self.groups = Groups(test.tree_of, len(test))
        self.but = but_cases(test)
        self.negated_positive, self.negated_negative = negation_pairs(test)

        known: dict[object, int] = {}
        in_training = splits.train.phrase_ids(known).max()
        phrases = test.phrase_ids(known)
        self.new_phrases = phrases > in_training
        self.new_roots = test.roots[~seen_in(test, splits.train)]
        distinct = np.sort(np.unique(phrases, return_index=True)[1])
        self.ngrams = {n: distinct[test.lengths[distinct] == n] for n in NGRAM_SIZES}

    def cases(self) -> dict[str, int]:
        return {
            "nodes": len(self.test.labels),
            "new_phrases": int(self.new_phrases.sum()),
            "new_sentences": len(self.new_roots),
            "x_but_y": len(self.but),
            "negated_positive": len(self.negated_positive),
            "negated_negative": len(self.negated_negative),
        }

    def answers(self, probabilities: np.ndarray) -> dict[str, np.ndarray]:
        """(nodes, classes) -> as little as the measures need, to be kept beside a record."""
        expected = probabilities @ np.arange(len(SENTIMENTS))
        ranked = [
            nodes[np.argsort(expected[nodes], kind="stable")] for nodes in self.ngrams.values()
        ]
        both = 2 * probabilities.argmax(axis=1) + leans_positive(probabilities)
        return {
            "nodes": both.astype("u1"),  # one byte a node compresses better than two arrays
            "negated_positive": probabilities[self.negated_positive],  # (pairs, 2, classes)
            "negated_negative": probabilities[self.negated_negative],
            "most_positive": np.concatenate([nodes[::-1][:TOP] for nodes in ranked]).astype("i4"),
            "most_negative": np.concatenate([nodes[:TOP] for nodes in ranked]).astype("i4"),
        }

    def scores(self, answers: Answers) -> Scores:
        """Every fit's measures, with those of the constant guesses and of the labels themselves."""
        scores = {name: [measures] for name, measures in self._without_a_model().items()}
        for (model, _), answer in answers.items():
            fine, positive = np.divmod(answer["nodes"], 2)
            scores.setdefault(model, []).append(
                table_measures(self.test, fine, positive)
                | self._subsets(fine)
                | self._negation(answer["negated_positive"], answer["negated_negative"])
                | self._extremes("most_positive", answer["most_positive"])
                | self._extremes("most_negative", answer["most_negative"])
            )
        return scores

    def _band(self, shortest: float, longest: float) -> np.ndarray:
        return (self.test.lengths >= shortest) & (self.test.lengths <= longest)

    def _subsets(self, fine: np.ndarray) -> dict[str, Measure]:
        right = fine == self.test.labels
        subsets = {f"acc5_length_{name}": self._band(*band) for name, band in LENGTH_BANDS.items()}
        subsets |= {
            "acc5_short": self._band(*SHORT),
            "acc5_new_phrases": self.new_phrases,
            "acc5_new_sentences": self.new_roots,
        }
        x, y, whole = self.but.T
        contrast = right[x] & right[y] & (fine[whole] == self.test.labels[y])
        measures = {
            name: share(right[nodes], self.groups[nodes]) for name, nodes in subsets.items()
        }
        return measures | {"x_but_y": share(contrast, self.groups[x])}

    def _negation(self, positives: np.ndarray, negatives: np.ndarray) -> dict[str, Measure]:
        """Both arguments are (pairs, before and after, classes)."""

        def rise(pairs: np.ndarray, lowest_class: int) -> np.ndarray:
            return (pairs[:, 1, lowest_class:] - pairs[:, 0, lowest_class:]).sum(axis=1)

        before, after = positives.argmax(axis=2).T
        of_positives = self.groups[self.negated_positive[:, 0]]
        of_negatives = self.groups[self.negated_negative[:, 0]]
        return {
            "negated_positive": share((before > NEUTRAL) & (after < NEUTRAL), of_positives),
            "negated_negative": share(rise(negatives, NEUTRAL) > 0, of_negatives),
            "positive_drop": mean(-100 * rise(positives, NEUTRAL + 1), of_positives),
            "positive_rise": mean(100 * rise(negatives, NEUTRAL + 1), of_negatives),
        }

    def _extremes(self, name: str, nodes: np.ndarray) -> dict[str, Measure]:
        by_size = {n: nodes[self.test.lengths[nodes] == n] for n in NGRAM_SIZES}
        return {
            f"{name}_{n}": mean(self.test.labels[top], self.groups[top])
            for n, top in by_size.items()
        }

    def _without_a_model(self) -> dict[str, dict[str, Measure]]:
        def constants(forest: Forest) -> list[dict[str, Measure]]:
            guesses = [np.full(len(forest.labels), label) for label in range(len(SENTIMENTS))]
            return [table_measures(forest, guess, guess > NEUTRAL) for guess in guesses]

        def best(by: list[dict[str, Measure]]) -> dict[str, Measure]:
            return {m: on_test[np.argmax([guess[m].value for guess in by])][m] for m in on_test[0]}

        def shares(nodes: np.ndarray) -> dict[str, Measure]:
            strength, groups = abs(self.test.labels[nodes] - NEUTRAL), self.groups[nodes]
            return {"neutral": share(strength == 0, groups), "strong": share(strength == 2, groups)}

        on_test = constants(self.test)
        return {
            "majority": best(by=constants(self.train)),
            "best-constant": best(by=on_test),
            "short-phrases": shares(self._band(*SHORT)),
            "long-phrases": shares(self._band(*LONG)),
        }
