"""Everything that the chapter measures on the test split."""

import numpy as np

from msa_lib.data.dialogues import Dialogues
from msa_lib.data.splits import Splits
from msa_lib.papers.exam import BaseExam
from msa_lib.papers.ket.task import EmotionGoal
from msa_lib.training.grid import Fit


class Exam(BaseExam):
    columns = ("weighted_f1", "micro_f1_emotions", "accuracy", "own_f1_new")

    def __init__(self, splits: Splits[Dialogues]) -> None:
        super().__init__(splits, EmotionGoal.in_classes(splits.train))

    def cases(self) -> dict[str, int]:
        return {
            "dialogues": len(np.unique(self.test.dialogue_of)),
            "new_dialogues": len(np.unique(self.test.dialogue_of[self.is_new])),
        }

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        return {"classes": self.goal.answers(fit.task.predict(fit.model(), self.test))}
