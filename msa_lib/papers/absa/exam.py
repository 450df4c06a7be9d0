"""Everything that the chapter measures on the test split."""

from collections.abc import Sequence

import numpy as np

from msa_lib.data.aspects import POLARITIES, Aspects
from msa_lib.data.english import Dependencies
from msa_lib.data.splits import Splits, seen_in
from msa_lib.data.words import words_of
from msa_lib.evaluation.metrics import Measure, accuracy, mean, share
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.models.absa import graphs
from msa_lib.papers.absa.task import sentence_groups, table_measures
from msa_lib.training.grid import Fit


class Exam:
    def __init__(
        self, splits: Splits[Aspects], opinion_words: frozenset[str] = frozenset()
    ) -> None:
        self.train, self.test, self.opinion_words = splits.train, splits.test, opinion_words
        self.gold, self.groups = self.test.labels, sentence_groups(self.test)
        self.is_new = ~seen_in(self.test, splits.train)

    def cases(self) -> dict[str, int]:
        return {"sentences": self.groups.count, "new_aspects": int(self.is_new.sum())}

    def answers(self, fit: Fit, with_hindsight: bool = False) -> dict[str, np.ndarray]:
        """A fit's predicted classes; with hindsight, each epoch's too."""
        if not with_hindsight:
            return {"classes": fit.task.predict(fit.model(), self.test).argmax(axis=1).astype("u1")}
        by_epoch = fit.outputs_by_epoch(self.test).argmax(axis=2).astype("u1")
        return {"classes": by_epoch[fit.history.best_epoch - 1], "by_epoch": by_epoch}

    def tree_answers(self, trees: Sequence[Dependencies]) -> dict[str, np.ndarray]:
        """From a tree for each test aspect."""
        return {"heads": np.concatenate([tree.heads for tree in trees]).astype("i2")}

    def scores(self, answers: Answers) -> Scores:
        constants = [self._table(np.full(len(self.gold), k)) for k in range(len(POLARITIES))]
        scores = {
            "majority": [constants[np.bincount(self.train.labels).argmax()]],
            "best-constant": [constants[np.bincount(self.gold).argmax()]],
        }
        for (name, _), answer in answers.items():
            measures = (
                self._trees(answer["heads"])
                if "heads" in answer
                else self._fit(answer["classes"], answer.get("by_epoch"))
            )
            scores.setdefault(name, []).append(measures)
        return scores

    def _table(self, classes: np.ndarray) -> dict[str, Measure]:
        return table_measures(self.gold, classes, self.groups)

    def _fit(self, classes: np.ndarray, by_epoch: np.ndarray | None) -> dict[str, Measure]:
        new = self.is_new
        measures = self._table(classes)
        measures["accuracy_new"] = accuracy(self.gold[new], classes[new], self.groups[new])
        if by_epoch is not None:
            right = (by_epoch == self.gold).astype(int)
            luckiest = right[right.sum(axis=1).argmax()]
            measures["accuracy_hindsight"] = share(luckiest, self.groups)
            measures["hindsight_gain"] = share(luckiest - (classes == self.gold), self.groups)
            measures |= {
                f"accuracy_epoch_{k}": share(row, self.groups)
                for k, row in enumerate(right, start=1)
            }
        return measures

    def _trees(self, heads: np.ndarray) -> dict[str, Measure]:
        """The share of edges that join neighbours, and the aspect-sentiment distance (AsD)."""
        sentences = [words_of(text) for text in self.test.texts]
        trees = np.split(heads, np.cumsum([len(words) for words in sentences])[:-1])
        adjacent, edge_rows, distances, distance_rows, seen = [], [], [], [], set()
        for index, (row, words) in enumerate(zip(self.test.rows, sentences, strict=True)):
            tree, is_aspect = Dependencies(trees[index].tolist()), row.word_mask()
            if row.text not in seen:  # a sentence's edges count once, however many its aspects
                seen.add(row.text)
                children, their_heads = graphs.edges(tree)
                adjacent += list(abs(children - their_heads) == 1)
                edge_rows += [index] * len(children)
            is_opinion = (
                np.array([word.lower() in self.opinion_words for word in words]) & ~is_aspect
            )
            if is_opinion.any():
                distances.append(
                    graphs.or_half_length(graphs.distance_to(tree, is_aspect))[is_opinion].mean()
                )
                distance_rows.append(index)
        return {
            "neighbouring": share(np.array(adjacent), self.groups[np.array(edge_rows, dtype=int)]),
            "asd": mean(np.array(distances), self.groups[np.array(distance_rows, dtype=int)]),
        }
