"""Everything that the chapter measures on the test split."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from msa_lib.data.labels import are_scores, in_order
from msa_lib.data.multimodal.splitting import with_common_streams
from msa_lib.data.multimodal.utterances import Utterances, joined
from msa_lib.data.splits import Splits
from msa_lib.errors import DataError
from msa_lib.evaluation.metrics import Measure
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.papers.goal import Goal
from msa_lib.papers.multimodal.exam import VideoExam
from msa_lib.training.grid import Fit


def _copies(utterances: Utterances, of: Utterances) -> list[str]:
    """The ids of those that have another's id and words; without words, its features."""
    streams = {*of.vectors, *of.sequences} & {*utterances.vectors, *utterances.sequences}

    def by_words(split: Utterances) -> Iterator[object]:
        return (row.text and (row.id, row.text.lower()) for row in split.rows)

    def by_features(split: Utterances) -> Iterator[object]:
        steps = [split.per_step(name).split() for name in sorted(streams)]
        for _, *own in zip(split.rows, *steps, strict=True):
            has_values = any(np.nan_to_num(x).any() for x in own)
            yield has_values and hash(tuple(x.tobytes() for x in own))

    marks = by_words if utterances.has_words and of.has_words else by_features
    known, pairs = set(marks(of)), zip(utterances.rows, marks(utterances), strict=True)
    return [row.id for row, mark in pairs if mark and mark in known]


def tested_on(splits: Splits[Utterances], other: Splits[Utterances]) -> Splits[Utterances]:
    """All of another data set takes the test split's place."""
    test = joined(list(other.by_name().values()))
    for used in (splits.train, splits.validation):
        if shared := _copies(test, used):
            raise DataError(
                f"test_on shares utterances with the training data, such as {shared[0]}."
            )
    if other.train.fingerprint() == splits.train.fingerprint():
        raise DataError("test_on is the training data.")
    labels = in_order(splits.train.label_names)
    if not set(test.label_names) & set(labels) and not (
        are_scores(labels) and are_scores(test.label_names)
    ):
        raise DataError(f"test_on has none of the training labels, such as {labels[:5]}.")
    common, notes = with_common_streams(replace(splits, test=test).by_name())
    caution = "Features of one width are taken to be the same features in both data sets."
    return splits.changed(common, *notes, caution)


class Exam(VideoExam):
    columns = ("accuracy", "accuracy_softmax", "accuracy_new", "weighted_f1")

    def __init__(self, splits: Splits[Utterances]) -> None:
        super().__init__(splits, Goal.in_classes(splits.train))

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        model = fit.model()
        assert isinstance(model, Pipeline)
        z = model.features(self.test, model.inputs(self.test))
        found = {"svm": model.by_svm(z)} | (
            {"softmax": model.by_softmax(z)} if model.network else {}
        )
        return {name: self.goal.answers(each) for name, each in found.items()}

    def fit_measures(self, answer: Mapping[str, np.ndarray]) -> dict[str, Measure]:
        measures = self.measures(answer["svm"])
        if "softmax" in answer:
            by_softmax = self.goal.measures(self.test, answer["softmax"])
            measures[f"{self.headline}_softmax"] = by_softmax[self.headline]
        return measures
