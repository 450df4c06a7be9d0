"""What MCTN's and AOBERT's chapters measure on the test split."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from msa_lib.data.multimodal.utterances import Sequences, Utterances
from msa_lib.data.splits import Splits
from msa_lib.evaluation.metrics import Groups, Measure, share
from msa_lib.papers.exam import BaseExam
from msa_lib.papers.goal import Goal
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


class VideoExam(BaseExam):
    def cases(self) -> dict[str, int]:
        return {"videos": len(self.test.videos), "new_utterances": int(self.is_new.sum())}


class Exam(VideoExam):
    headline = "own_accuracy"

    def __init__(self, splits: Splits[Utterances], with_harms: bool = False) -> None:
        super().__init__(splits, Goal.of(splits.train))
        self.columns = [name for name in self.goal.metrics if not name.startswith("f1_")]
        levels = HARMS if with_harms and self.train.modalities != "t" else {}
        self.harmed = {name: harmed(self.test, self.train, level) for name, level in levels.items()}

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        model, tests = fit.model(), {"clean": self.test, **self.harmed}
        return {k: self.goal.answers(fit.task.predict(model, test)) for k, test in tests.items()}

    def fit_measures(self, answer: Mapping[str, np.ndarray]) -> dict[str, Measure]:
        measures = self.measures(answer["clean"])
        for harm in filter(answer.__contains__, HARMS):
            measures[harm] = self.goal.measures(self.test, answer[harm])[self.headline]
        if "dropped" in answer:
            moved = np.any([answer[harm] != answer["clean"] for harm in HARMS], axis=0)
            measures["moved"] = share(moved, Groups.of(self.test.units))
        return measures
