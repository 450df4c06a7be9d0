"""What MCTN's and AOBERT's chapters measure on the test split."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from msa_lib.data.multimodal.utterances import Sequences, Utterances
from msa_lib.data.splits import Splits, seen_in
from msa_lib.evaluation.metrics import Groups, Measure, share, surest_errors
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.papers.multimodal.goal import Goal
from msa_lib.training.grid import Fit

# What befalls audio and video at test time: noise of so many training deviations, or their loss.
HARMS = {"noise 1": 1.0, "noise 2": 2.0, "noise 4": 4.0, "dropped": np.nan}


def harmed(test: Utterances, train: Utterances, level: float) -> Utterances:
    rng = np.random.RandomState(0)

    def noisy(name: str, values: np.ndarray, reference: np.ndarray) -> np.ndarray:
        if name == "text":
            return values
        spread = np.ma.masked_invalid(reference).std(axis=0).filled(0)
        return (values + level * spread * rng.normal(size=values.shape)).astype(np.float32)

    return replace(
        test,
        vectors={m: noisy(m, x, train.vectors[m]) for m, x in test.vectors.items()},
        sequences={
            m: Sequences(noisy(m, x.values, train.sequences[m].values), x.counts)
            for m, x in test.sequences.items()
        },
    )


class Exam:
    def __init__(self, splits: Splits[Utterances], with_harms: bool = False) -> None:
        self.train, self.test, self.goal = splits.train, splits.test, Goal.of(splits.train)
        self.is_new = ~seen_in(self.test, self.train)
        self.new = self.test.take(np.flatnonzero(self.is_new))
        levels = HARMS if with_harms and self.train.modalities != "t" else {}
        self.harmed = {name: harmed(self.test, self.train, level) for name, level in levels.items()}

    def cases(self) -> dict[str, int]:
        return {"videos": len(self.test.videos), "new_utterances": len(self.new)}

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        model, tests = fit.model(), {"clean": self.test, **self.harmed}
        return {k: self.goal.answers(fit.task.predict(model, test)) for k, test in tests.items()}

    def scores(self, answers: Answers) -> Scores:
        majority, *others = (self._measures(np.full(len(self.test), k)) for k in self._constants())
        best = max([majority, *others], key=lambda found: found["own_accuracy"].value)
        scores = {"majority": [majority], "best-constant": [best]}
        videos = Groups(self.test.video_of, len(self.test.videos))
        for (name, _), answer in answers.items():
            measures = self._measures(answer["clean"])
            for harm in filter(answer.__contains__, HARMS):
                measures[harm] = self.goal.measures(self.test, answer[harm])["own_accuracy"]
            if "dropped" in answer:
                moved = np.any([answer[harm] != answer["clean"] for harm in HARMS], axis=0)
                measures["moved"] = share(moved, videos)
            scores.setdefault(name, []).append(measures)
        return scores

    def _constants(self) -> Iterator[float]:
        """First the best for training: its commonest class, or its median score."""
        if self.goal.labels:
            yield from np.argsort(-np.bincount(self.goal.targets(self.train)), kind="stable")
        else:
            yield from (float(np.median(split.scores)) for split in (self.train, self.test))

    def _measures(self, answers: np.ndarray) -> dict[str, Measure]:
        measures = self.goal.measures(self.test, answers)
        if len(self.new):
            new = self.goal.measures(self.new, answers[self.is_new])
            measures["own_accuracy_new"] = new["own_accuracy"]
        return measures


def worst_errors(test: Utterances, outputs: np.ndarray, goal: Goal) -> pd.DataFrame:
    if goal.labels:
        worst, gold = surest_errors(goal.targets(test), outputs), np.array(test.label_names)
        found = np.take(goal.labels, outputs.argmax(axis=1))
    else:
        gold, found = test.scores, outputs[:, 0]
        worst = np.argsort(-np.abs(gold - found))[:8]
    columns = {
        "text": [test.texts[k] for k in worst],
        "label": gold[worst],
        "predicted": found[worst],
    }
    return pd.DataFrame(columns, [test.rows[index].id for index in worst])
