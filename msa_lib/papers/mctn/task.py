"""Fitting and running the chapter's networks."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from msa_lib.data.multimodal.steps import carry_vectors, vectors_fingerprint
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.models.mctn.base import StreamBatcher
from msa_lib.models.mctn.baselines import EFLSTM, LMF, MFN, TFN, FusionSettings
from msa_lib.models.mctn.mctn import MCTN, MCTNSettings
from msa_lib.papers.multimodal.predictor import GoalPredictor
from msa_lib.papers.multimodal.task import UtteranceTask
from msa_lib.papers.predictor import architecture_named
from msa_lib.training.predicting import outputs
from msa_lib.training.task import Variant


class StreamTask(UtteranceTask):
    chapter = "mctn"

    def network(self, variant: Variant) -> nn.Module:
        widths = self.widths(variant.settings, variant.settings.modalities)
        return variant.architecture(widths, self.goal.width, variant.settings)

    def batcher(self, variant: Variant) -> StreamBatcher:
        settings, targets = variant.settings, self.goal.targets(self.train)
        return StreamBatcher(self.train, settings.modalities, settings.vectors, targets)

    @staticmethod
    def test_batcher(settings: Any, utterances: Utterances) -> StreamBatcher:
        return StreamBatcher(
            utterances, settings.reads, settings.vectors, np.zeros(len(utterances))
        )

    def representations(self, model: MCTN, utterances: Utterances) -> np.ndarray:
        """(utterances, width) the mean over time of what the predictor reads."""

        def compute(batch: Any) -> torch.Tensor:
            return model.encodings(batch)[2].mean()

        batcher = self.test_batcher(model.settings, utterances)
        return outputs(model, batcher, model.predictor.lstm.input_size, compute)

    def extras(self, variant: Variant) -> dict[str, Any]:
        letters = getattr(variant.settings, "modalities", "")
        return super().extras(variant) | {"widths": self.widths(variant.settings, letters)}

    def carry(self, variant: Variant, folder: Path) -> None:
        if variant.recipe and "t" in variant.settings.reads:
            carry_vectors(variant.settings.vectors, folder)

    def other_inputs(self, variant: Variant) -> list[str]:
        return vectors_fingerprint(variant.settings.vectors) if variant.recipe else []


class StreamPredictor(GoalPredictor):
    def network(self, description: dict[str, Any]) -> nn.Module:
        architecture = architecture_named(
            description["architecture"], (MCTN, EFLSTM, TFN, LMF, MFN)
        )
        settings = (MCTNSettings if architecture is MCTN else FusionSettings)(
            **description["model"]
        )
        return architecture(description["widths"], self.goal.width, settings)

    def batcher(self, settings: Any, utterances: Utterances) -> StreamBatcher:
        return StreamTask.test_batcher(settings, utterances)
