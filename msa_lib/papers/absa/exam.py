"""Everything that the chapter measures on the test split."""

from collections.abc import Mapping, Sequence

import numpy as np

from msa_lib.data.aspects import Aspects
from msa_lib.data.english import Dependencies
from msa_lib.data.splits import Splits
from msa_lib.data.words import words_of
from msa_lib.evaluation.metrics import Groups, Measure, mean, share
from msa_lib.models.absa import graphs
from msa_lib.papers.absa.task import goal_of
from msa_lib.papers.exam import BaseExam
from msa_lib.training.grid import Fit


class Exam(BaseExam):
    def __init__(
        self, splits: Splits[Aspects], opinion_words: frozenset[str] = frozenset()
    ) -> None:
        super().__init__(splits, goal_of(splits.train))
        self.opinion_words, self.groups = opinion_words, Groups.of(self.test.units)

    def cases(self) -> dict[str, int]:
        return {"sentences": self.groups.count, "new_aspects": int(self.is_new.sum())}

    def answers(self, fit: Fit, with_hindsight: bool = False) -> dict[str, np.ndarray]:
        """A fit's predicted classes; with hindsight, each epoch's too."""
        if not with_hindsight:
            return {"classes": self.goal.answers(fit.task.predict(fit.model(), self.test))}
        by_epoch = np.stack([self.goal.answers(each) for each in fit.outputs_by_epoch(self.test)])
        return {"classes": by_epoch[fit.history.best_epoch - 1], "by_epoch": by_epoch}

    def tree_answers(self, trees: Sequence[Dependencies]) -> dict[str, np.ndarray]:
        """From a tree for each test aspect."""
        return {"heads": np.concatenate([tree.heads for tree in trees]).astype("i2")}

    def fit_measures(self, answer: Mapping[str, np.ndarray]) -> dict[str, Measure]:
        if "heads" in answer:
            return self._trees(answer["heads"])
        measures = self.measures(answer["classes"])
        if "by_epoch" in answer and not self.goal.is_scored:
            gold = self.goal.targets(self.test)
            right = (answer["by_epoch"] == gold).astype(int)
            luckiest = right[right.sum(axis=1).argmax()]
            measures["accuracy_hindsight"] = share(luckiest, self.groups)
            measures["hindsight_gain"] = share(luckiest - (answer["classes"] == gold), self.groups)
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
