"""Everything that the chapter measures on the test split."""

from dataclasses import replace

import numpy as np

from msa_lib.data.multimodal.splitting import with_common_streams
from msa_lib.data.multimodal.utterances import Utterances, joined
from msa_lib.data.splits import Splits, seen_in
from msa_lib.errors import DataError
from msa_lib.evaluation.metrics import Measure
from msa_lib.evaluation.records import Answers
from msa_lib.evaluation.verdicts import Scores
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.papers.multimodal.goal import class_measures, labels_of
from msa_lib.training.grid import Fit


def tested_on(splits: Splits[Utterances], other: Splits[Utterances]) -> Splits[Utterances]:
    """All of another data set takes the test split's place."""
    test = joined(list(other.by_name().values()))
    for used in (splits.train, splits.validation):
        rows = {(row.id, row.text.lower()) for row in used.rows if row.text}
        if shared := [row.id for row in test.rows if (row.id, row.text.lower()) in rows]:
            raise DataError(
                f"test_on shares utterances with the training data, such as {shared[0]}."
            )
    if other.train.fingerprint() == splits.train.fingerprint():
        raise DataError("test_on is the training data.")
    if not set(test.label_names) & set(splits.train.label_names):
        raise DataError(f"test_on has none of the training labels, {labels_of(splits.train)}.")
    common, notes = with_common_streams(replace(splits, test=test).by_name())
    caution = "Features of one width are taken to be the same features in both data sets."
    return Splits(**common, notes=(*splits.notes, *notes, caution))


class Exam:
    def __init__(self, splits: Splits[Utterances]) -> None:
        self.train, self.test, self.labels = splits.train, splits.test, labels_of(splits.train)
        self.is_new = ~seen_in(self.test, self.train)
        self.new = self.test.take(np.flatnonzero(self.is_new))

    def cases(self) -> dict[str, int]:
        return {"videos": len(self.test.videos), "new_utterances": len(self.new)}

    def answers(self, fit: Fit) -> dict[str, np.ndarray]:
        model = fit.model()
        assert isinstance(model, Pipeline)
        z = model.features(self.test, model.inputs(self.test))
        found = {"svm": model.by_svm(z)} | (
            {"softmax": model.by_softmax(z)} if model.network else {}
        )
        return {name: each.argmax(axis=1).astype("u1") for name, each in found.items()}

    def scores(self, answers: Answers) -> Scores:
        constants = [self._measures(np.full(len(self.test), k)) for k in range(len(self.labels))]
        commonest = np.argmax([self.train.label_names.count(label) for label in self.labels])
        scores = {
            "majority": [constants[commonest]],
            "best-constant": [max(constants, key=lambda found: found["accuracy"].value)],
        }
        for (name, _), answer in answers.items():
            measures = self._measures(answer["svm"])
            if "softmax" in answer:
                measures["accuracy_softmax"] = self._measures(answer["softmax"])["accuracy"]
            scores.setdefault(name, []).append(measures)
        return scores

    def _measures(self, classes: np.ndarray) -> dict[str, Measure]:
        measures = class_measures(self.test, classes, self.labels)
        if len(self.new):
            new = class_measures(self.new, classes[self.is_new], self.labels)
            measures["accuracy_new"] = new["accuracy"]
        return measures
