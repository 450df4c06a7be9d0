"""What is predicted of an example, a class or a score, and how that is measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from msa_lib.data.labels import are_scores, in_order
from msa_lib.data.multimodal.utterances import POLES
from msa_lib.data.splits import Examples
from msa_lib.data.vocabulary import label_ids
from msa_lib.evaluation.metrics import Groups, Measure, accuracy, correlation, f1, mean

SCORE_METRICS = ("acc2_nonneg", "acc2_nonzero", "f1_nonneg", "f1_nonzero", "acc7", "mae", "corr")
CLASS_METRICS = ("accuracy", "weighted_f1", "macro_f1")
BANDS, EXAMPLES_PER_BAND = (3, 10), 30


def sign_measures(gold: np.ndarray, predicted: np.ndarray, groups: Groups) -> dict[str, Measure]:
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
    }


@dataclass(frozen=True)
class Goal:
    """A model's outputs are (examples, width): class probabilities, or one score.

    A score is learnt as its distance from `centre` in `unit`s, so that any scale trains alike. A
    model that can only classify learns bands of scores, and answers with their expected value.
    """

    labels: list[str] | None = None  # None for one score
    centre: float = 0.0
    unit: float = 1.0
    edges: list[float] | None = None  # between the bands
    means: list[float] | None = None  # of each class's training scores
    is_signed: bool = True  # whether scores lie on both sides of 0, and their sign is a label

    @classmethod
    def of(cls, train: Examples) -> Self:
        """For a model that can give a score."""
        if np.isnan(scores := train.scores).any():
            return cls.in_classes(train)
        is_signed = not are_scores(train.label_names)
        return cls(None, float(scores.mean()), float(scores.std()) or 1.0, is_signed=is_signed)

    @classmethod
    def in_classes(cls, train: Examples) -> Self:
        scores, names = train.scores, train.label_names
        if are_scores(names):
            count = np.clip(len(scores) // EXAMPLES_PER_BAND, *BANDS)
            cuts = np.quantile(scores, np.arange(1, count) / count, method="higher")
            # Each edge is a score above the least, so no band is empty.
            edges = np.unique(cuts.clip(min=scores[scores > scores.min()].min())).tolist()
            labels = [f"band {k + 1}" for k in range(len(edges) + 1)]
            ids = np.searchsorted(edges, scores, side="right")
        else:
            edges, labels = None, in_order(names)
            ids = label_ids(names, labels)
        means = np.bincount(ids, scores) / np.bincount(ids)
        known = None if np.isnan(means).any() else means.tolist()
        return cls(labels, edges=edges, means=known, is_signed=False)

    @property
    def classes(self) -> list[str]:
        return self.labels or []

    @property
    def is_scored(self) -> bool:
        return not self.labels or bool(self.edges)

    @property
    def width(self) -> int:
        return len(self.classes) or 1

    @property
    def metrics(self) -> tuple[str, ...]:
        if not self.is_scored:
            return CLASS_METRICS
        return SCORE_METRICS if self.is_signed else ("mae", "corr")

    def targets(self, examples: Examples) -> np.ndarray:
        if self.edges:
            return np.searchsorted(self.edges, examples.scores, side="right")
        if self.labels:
            return label_ids(examples.label_names, self.labels)
        return ((examples.scores - self.centre) / self.unit).astype(np.float32)

    def outputs(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits, axis=1) if self.labels else logits * self.unit + self.centre

    def scores(self, outputs: np.ndarray) -> np.ndarray:
        return outputs @ np.array(self.means) if self.means else outputs[:, 0]

    def answers(self, outputs: np.ndarray) -> np.ndarray:
        """(examples,) a class or a score."""
        return self.scores(outputs) if self.is_scored else outputs.argmax(axis=1).astype("u1")

    def measures(
        self, examples: Examples, answers: np.ndarray, only: Any = slice(None)
    ) -> dict[str, Measure]:
        """`own_accuracy` and `own_f1` stand for any kind's, so that one claim serves all."""
        groups, answers = Groups.of(examples.units)[only], answers[only]
        if not self.is_scored:
            names = [*self.classes, *sorted(set(examples.label_names) - set(self.classes))]
            gold = label_ids(examples.label_names, names)[only]
            return self.class_measures(gold, answers, groups, names)
        gold, answers = examples.scores[only], answers.astype(float)
        found = {
            "mae": mean(np.abs(gold - answers), groups),
            "corr": correlation(gold, answers, groups),
        }
        if not self.is_signed:
            return found
        signs = sign_measures(gold, answers, groups)
        return signs | found | {"own_accuracy": signs["acc2_nonneg"], "own_f1": signs["f1_nonneg"]}

    def class_measures(
        self, gold: np.ndarray, answers: np.ndarray, groups: Groups, names: Sequence[str]
    ) -> dict[str, Measure]:
        found = {
            "accuracy": accuracy(gold, answers, groups),
            "weighted_f1": f1(gold, answers, groups, "weighted", range(len(names))),
            "macro_f1": f1(gold, answers, groups, "macro", range(len(names))),
        }
        return found | {"own_accuracy": found["accuracy"], "own_f1": found["weighted_f1"]}

    def validation(self, examples: Examples, outputs: np.ndarray, *by: str) -> dict[str, float]:
        """The score is the mean of the metrics `by`. For scores, the least error decides."""
        values = {k: m.value for k, m in self.measures(examples, self.answers(outputs)).items()}
        score = -values["mae"] if self.is_scored else float(np.mean([values[k] for k in by]))
        shown = {k: v for k, v in values.items() if np.isfinite(v) and not k.startswith("own_")}
        return shown | {"score": score}

    def table(self, inputs: Mapping[str, Any], outputs: np.ndarray) -> pd.DataFrame:
        """After the inputs' columns: `label` and a `p_` for each class, or `score`."""
        answer: dict[str, Any] = {}
        if not self.is_scored:
            joined = [label.replace(" ", "_") for label in self.classes]
            names = joined if len(set(joined)) == len(joined) else self.classes
            answer["label"] = np.take(self.classes, outputs.argmax(axis=1))
            answer |= {f"p_{name}": p for name, p in zip(names, outputs.T, strict=True)}
        elif self.is_signed:
            answer["label"] = np.take(POLES, outputs[:, 0] >= 0)
        if self.is_scored or self.means:
            answer["score"] = self.scores(outputs)
        return pd.DataFrame({**inputs, **answer})
