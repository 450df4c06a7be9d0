"""A whole model: the parts under it, its own network, and the SVM on top."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data.multimodal.steps import Steps
from msa_lib.data.multimodal.utterances import MODALITIES, Utterances
from msa_lib.errors import DataError
from msa_lib.evaluation.calibration import best_temperature
from msa_lib.models.bclstm.batches import RowBatcher, shuffled
from msa_lib.models.bclstm.networks import WINDOW, ContextLSTM, FaceCNN, Network, SentenceCNN
from msa_lib.models.bclstm.settings import PipelineSettings
from msa_lib.models.linear import SparseLinear
from msa_lib.models.scaling import Scaler
from msa_lib.training.predicting import outputs


class Pipeline(nn.Module):
    """`shapes` has the width of each modality that is read from the data, of `words`, and the
    shape of `faces`. A part is a pipeline too, whose features are this one's input.
    """

    def __init__(self, shapes: Mapping[str, Any], classes: int, settings: PipelineSettings) -> None:
        super().__init__()
        self.settings, self.shapes, self.parts = settings, shapes, nn.ModuleDict()
        self.widths: dict[str, Any] = {}  # of each modality's share of the input
        for letter in settings.modalities if settings.kind != "extractor" else "":
            name, part = MODALITIES[letter], settings.part(letter)
            self.parts[name] = Pipeline(shapes, classes, part) if part else Scaler(shapes[name])
            self.widths[name] = self.parts[name].width if part else shapes[name]
        self.network = self._network(sum(self.widths.values()), classes)
        self.width: Any = self.network.width if self.network else sum(self.widths.values())
        self.scaler, self.svm = Scaler(self.width), SparseLinear(self.width, classes)

    def _network(self, inputs: int, classes: int) -> Network | None:
        if self.settings.has_context:
            return ContextLSTM(inputs, classes, self.settings)
        if self.settings.kind != "extractor":
            return None
        if self.settings.modalities == "t":
            return SentenceCNN(self.shapes["words"], classes)
        return FaceCNN(self.shapes["faces"], classes)

    def inputs(self, utterances: Utterances) -> np.ndarray:
        """(utterances, inputs) the modalities side by side."""
        columns = [np.empty((len(utterances), 0), np.float32)]
        for name, part in self.parts.items():
            if isinstance(part, Pipeline):
                columns.append(part.features(utterances, part.inputs(utterances)))
            elif isinstance(part, Scaler):
                columns.append(part.scaled(utterances.per_utterance(name)))
        return np.concatenate(columns, axis=1)

    def batcher(self, utterances: Utterances, inputs: np.ndarray, labels: np.ndarray) -> RowBatcher:
        if isinstance(self.network, SentenceCNN):
            table, ids = Steps.of(utterances, "text", self.settings.vectors).cut(WINDOW)
            self._require("words", table.shape[1])
            return RowBatcher(table, ids, labels)
        if isinstance(self.network, FaceCNN):
            faces = np.asarray(utterances.faces)
            self._require("faces", list(faces.shape[1:]))
            return RowBatcher(faces, list(np.arange(len(faces))[:, None]), labels)
        videos = shuffled(utterances.videos, self.settings.shuffle)
        return RowBatcher(inputs, videos, labels, places=videos)

    def _require(self, what: str, shape: object) -> None:
        if shape != self.shapes[what]:
            raise DataError(f"The model reads {what} of size {self.shapes[what]}, not {shape}.")

    def features(self, utterances: Utterances, inputs: np.ndarray) -> np.ndarray:
        """(utterances, width) z"""
        if (network := self.network) is None:
            return inputs
        batcher = self.batcher(utterances, inputs, np.zeros(len(utterances), np.int64))
        return outputs(network, batcher, self.width, lambda b: network.features(b.x, b.layout))

    def by_svm(self, z: np.ndarray) -> np.ndarray:
        """(utterances, classes) probabilities."""
        return self.svm.probabilities(self.scaler.scaled(z))

    @torch.no_grad()
    def by_softmax(self, z: np.ndarray) -> np.ndarray:
        assert self.network
        logits = self.network.softmax(torch.from_numpy(z).to(self.scaler.mean.device))
        return logits.softmax(dim=1).cpu().numpy()

    def probabilities(self, utterances: Utterances) -> np.ndarray:
        return self.by_svm(self.features(utterances, self.inputs(utterances)))

    def fit_svm(self, z: np.ndarray, labels: np.ndarray) -> None:
        from sklearn.linear_model import LogisticRegression  # slow to import
        from sklearn.svm import LinearSVC

        learner = (
            LogisticRegression(max_iter=1000)
            if self.settings.kind == "logistic"
            # C = 1 as if each row had unit length, so that one value suits every width.
            else LinearSVC(C=1 / self.width, dual=False, tol=1e-3)
        )
        learner.fit(self.scaler.fit(z).scaled(z), labels)
        self.svm.take_from(learner, np.arange(self.width))

    def calibrate(self, z: np.ndarray, labels: np.ndarray) -> None:
        """Scale the margins to be log-probabilities of held-out labels. No answer changes."""
        temperature = best_temperature(self.svm(self.scaler.scaled(z)).numpy(), labels)
        self.svm.weight /= temperature
        self.svm.bias /= temperature
