"""What the chapter measures on the test split."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import softmax

from msa_lib.data.forest import Forest
from msa_lib.data.splits import Splits
from msa_lib.evaluation.calibration import calibration_error
from msa_lib.evaluation.metrics import Groups, Measure
from msa_lib.papers.exam import BaseExam
from msa_lib.papers.modern.task import TargetTask, goal_of
from msa_lib.training.grid import Fit


class Exam(BaseExam):
    headline = "own_accuracy"

    def __init__(self, splits: Splits[Any]) -> None:
        super().__init__(splits, goal_of(splits.train))
        self.is_treebank = isinstance(self.test, Forest) and self.test.is_treebank
        self.columns = [name for name in self.goal.metrics if not name.startswith("f1_")]
        self.columns += [] if self.goal.is_scored else ["ece", "ece_uncalibrated"]

    def cases(self) -> dict[str, int]:
        return {"new_examples": int(self.is_new.sum())}

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        assert isinstance(fit.task, TargetTask)
        model = fit.model()
        logits = fit.task.logits(model, self.test)
        outputs = self.goal.outputs(logits / float(getattr(model, "temperature", 1)))
        found = {"classes": self.goal.answers(outputs)}
        if not self.goal.is_scored:
            found["ece"] = outputs.max(axis=1).astype("f2")
            found["ece_uncalibrated"] = softmax(logits, axis=1).max(axis=1).astype("f2")
        return found

    def is_right(self, answer: Mapping[str, np.ndarray]) -> np.ndarray:
        return answer["classes"] == self.goal.targets(self.test)

    def measures(self, answers: np.ndarray) -> dict[str, Measure]:
        found = super().measures(answers)
        return found | ({"acc5_root": found["accuracy"]} if self.is_treebank else {})

    def fit_measures(self, answer: Mapping[str, np.ndarray]) -> dict[str, Measure]:
        """Under each calibration error's name, an answer has the confidences behind it."""
        found, groups = self.measures(answer["classes"]), Groups.of(self.test.units)
        for name in ("ece", "ece_uncalibrated") if not self.goal.is_scored else ():
            found[name] = calibration_error(answer[name], self.is_right(answer), groups)
        return found
