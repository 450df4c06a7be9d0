"""What is predicted of an utterance, a class or a score, and how that is measured."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from msa_lib.data.multimodal.utterances import POLES, Utterances
from msa_lib.data.vocabulary import label_ids
from msa_lib.errors import DataError
from msa_lib.evaluation.metrics import Groups, Measure, accuracy, correlation, f1, mean
from msa_lib.papers.paper import prediction_table

SCORE_METRICS = ("acc2_nonneg", "acc2_nonzero", "f1_nonneg", "f1_nonzero", "acc7", "mae", "corr")
CLASS_METRICS = ("accuracy", "weighted_f1")


def labels_of(train: Utterances) -> list[str]:
    labels = sorted(set(train.label_names))
    if len(labels) < 2:
        raise DataError(
            f"Every training utterance is {labels[0]!r}, and it takes two classes. A score "
            "counts as positive from 0 up, so centre scores on 0."
        )
    return labels


def class_measures(
    utterances: Utterances, predicted: np.ndarray, labels: list[str]
) -> dict[str, Measure]:
    """`predicted` indexes `labels`."""
    names = [*labels, *sorted(set(utterances.label_names) - set(labels))]
    groups = Groups(utterances.video_of, len(utterances.videos))
    scored = label_ids(utterances.label_names, names), predicted, groups
    return {
        "accuracy": accuracy(*scored),
        "weighted_f1": f1(*scored, "weighted", range(len(names))),
    }


def score_measures(gold: np.ndarray, predicted: np.ndarray, groups: Groups) -> dict[str, Measure]:
    """`nonneg` asks whether a score is 0 or more. `nonzero` leaves out the true scores of 0."""
    polar = gold != 0
    signs = {
        "nonneg": (gold >= 0, predicted >= 0, groups),
        "nonzero": (gold[polar] > 0, predicted[polar] > 0, groups[polar]),
    }
    return {
        **{f"acc2_{name}": accuracy(*scored) for name, scored in signs.items()},
        **{f"f1_{name}": f1(*scored, "weighted", (0, 1)) for name, scored in signs.items()},
        "acc7": accuracy(gold.clip(-3, 3).round(), predicted.clip(-3, 3).round(), groups),
        "mae": mean(np.abs(gold - predicted), groups),
        "corr": correlation(gold, predicted, groups),
    }


@dataclass(frozen=True)
class Goal:
    """A model's outputs are (utterances, width): class probabilities, or one score.

    A score is learnt as its distance from `centre` in `unit`s, so that any scale trains alike.
    """

    labels: list[str] | None = None  # None for scores
    centre: float = 0.0
    unit: float = 1.0

    @classmethod
    def of(cls, train: Utterances) -> Self:
        if np.isnan(train.scores).any():
            return cls(labels_of(train))
        return cls(None, float(train.scores.mean()), float(train.scores.std()) or 1.0)

    @property
    def width(self) -> int:
        return len(self.labels) if self.labels else 1

    @property
    def metrics(self) -> tuple[str, ...]:
        return CLASS_METRICS if self.labels else SCORE_METRICS

    def targets(self, utterances: Utterances) -> np.ndarray:
        if self.labels:
            return label_ids(utterances.label_names, self.labels)
        return ((utterances.scores - self.centre) / self.unit).astype(np.float32)

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, axis=1) if self.labels else logits * self.unit + self.centre

    def answers(self, outputs: np.ndarray) -> np.ndarray:
        """(utterances,)"""
        return outputs.argmax(axis=1).astype("u1") if self.labels else outputs[:, 0]

    def measures(self, utterances: Utterances, answers: np.ndarray) -> dict[str, Measure]:
        """`own_accuracy` and `own_f1` stand for either kind's, so that one claim serves both."""
        if self.labels:
            found = class_measures(utterances, answers, self.labels)
            return found | {"own_accuracy": found["accuracy"], "own_f1": found["weighted_f1"]}
        groups = Groups(utterances.video_of, len(utterances.videos))
        found = score_measures(utterances.scores, answers.astype(float), groups)
        return found | {"own_accuracy": found["acc2_nonneg"], "own_f1": found["f1_nonneg"]}

    def table(self, inputs: dict[str, Any], outputs: np.ndarray) -> pd.DataFrame:
        if self.labels:
            return prediction_table(inputs, outputs, self.labels)
        scores = outputs[:, 0]
        return pd.DataFrame({**inputs, "label": np.take(POLES, scores >= 0), "score": scores})
