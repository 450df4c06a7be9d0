"""Everything that the chapter measures on the test split."""

from collections import Counter

import numpy as np

from msa_lib.data.dialogues import Dialogues
from msa_lib.data.splits import Splits
from msa_lib.evaluation.metrics import Measure
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.papers.ket.task import table_measures
from msa_lib.training.grid import Fit


class Exam:
    def __init__(self, splits: Splits[Dialogues]) -> None:
        self.train, self.test = splits.train, splits.test
        self.labels, trained_on = sorted(set(self.train.label_names)), set(self.train.groups)
        self.is_new = np.array([group not in trained_on for group in self.test.groups])

    def cases(self) -> dict[str, int]:
        return {
            "dialogues": len(np.unique(self.test.dialogue_of)),
            "new_dialogues": len(np.unique(self.test.dialogue_of[self.is_new])),
        }

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        return {"classes": fit.task.predict(fit.model(), self.test).argmax(axis=1).astype("u1")}

    def scores(self, answers: Answers) -> Scores:
        constants = {
            label: self._measures(np.full(len(self.test), index))
            for index, label in enumerate(self.labels)
        }
        scores = {
            "majority": [constants[Counter(self.train.label_names).most_common(1)[0][0]]],
            "best-constant": [max(constants.values(), key=lambda found: found["own_f1"].value)],
        }
        for (name, _), answer in answers.items():
            scores.setdefault(name, []).append(self._measures(answer["classes"]))
        return scores

    def _measures(self, classes: np.ndarray) -> dict[str, Measure]:
        measures = table_measures(self.test, classes, self.labels)
        if self.is_new.any():
            new = table_measures(self.test, classes, self.labels, self.is_new)
            measures["own_f1_new"] = new["own_f1"]
        return measures
