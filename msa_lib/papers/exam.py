"""What every chapter measures on the test split, and the errors that it shows a reader."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pandas as pd

from msa_lib.data.dialogues import Dialogues
from msa_lib.data.splits import Examples, Splits, seen_in
from msa_lib.evaluation.metrics import Measure, surest_errors
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.papers.goal import Goal

SHOWN_ERRORS = 8


class BaseExam:
    headline = "accuracy"  # picks the best constant, and is given for new examples too
    columns: Sequence[str] = ("accuracy", "macro_f1", "accuracy_new")  # of the run's own table

    def __init__(self, splits: Splits, goal: Goal) -> None:
        self.train, self.test, self.goal = splits.train, splits.test, goal
        if isinstance(self.test, Dialogues):  # a turn such as "Hi." is new in a new dialogue
            trained_on = set(self.train.groups)
            self.is_new = np.array([group not in trained_on for group in self.test.groups])
            self.headline = "own_f1"
        else:
            self.is_new = ~seen_in(self.test, self.train)
        if goal.is_scored and not goal.is_signed:
            self.headline, self.columns = "mae", ("mae", "corr", "mae_new")

    def scores(self, answers: Answers) -> Scores:
        guesses = [self.measures(np.full(len(self.test), k)) for k in self._constants()]
        best = min if self.headline == "mae" else max
        scores = {
            "majority": guesses[:1],
            "best-constant": [best(guesses, key=lambda found: found[self.headline].value)],
        }
        for (name, _), answer in answers.items():
            scores.setdefault(name, []).append(self.fit_measures(answer))
        return scores

    def fit_measures(self, answer: Mapping[str, np.ndarray]) -> dict[str, Measure]:
        return self.measures(answer["classes"])

    def measures(self, answers: np.ndarray) -> dict[str, Measure]:
        found = self.goal.measures(self.test, answers)
        if self.is_new.any():
            new = self.goal.measures(self.test, answers, self.is_new)
            found[f"{self.headline}_new"] = new[self.headline]
        return found

    def _constants(self) -> Iterator[float]:
        """First the best for training: its commonest class, or its median score."""
        if self.goal.is_scored:
            yield from (float(np.median(split.scores)) for split in (self.train, self.test))
        else:
            counts = np.bincount(self.goal.targets(self.train), minlength=self.goal.width)
            yield from np.argsort(-counts, kind="stable").tolist()


def worst_errors(
    test: Examples, outputs: np.ndarray, goal: Goal, **more: Sequence[str]
) -> pd.DataFrame:
    """`more` has other columns to show, with a value for each example."""
    answers = goal.answers(outputs)
    if goal.is_scored:
        gold, found = test.scores, answers
        worst = np.argsort(-np.abs(gold - found))[:SHOWN_ERRORS]
    else:
        gold, found = np.array(test.label_names), np.take(goal.classes, answers)
        worst = surest_errors(goal.targets(test), outputs, SHOWN_ERRORS)
    columns = {**more, "text": test.texts, "label": gold, "predicted": found}
    return pd.DataFrame(columns, np.arange(len(test)) + 1).iloc[worst]
