"""Fitting and running AOBERT."""

from dataclasses import asdict
from typing import Any

import numpy as np
from torch import nn

from msa_lib.data import pretrained
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.pretrained import TextCoder
from msa_lib.models.aobert.aobert import AOBERT, AOBERTSettings
from msa_lib.models.aobert.batches import PieceBatcher
from msa_lib.models.encoder import blank, wrap
from msa_lib.papers.multimodal.predictor import GoalPredictor
from msa_lib.papers.multimodal.task import UtteranceTask
from msa_lib.papers.predictor import architecture_named
from msa_lib.training.predicting import outputs
from msa_lib.training.task import Variant


class PieceTask(UtteranceTask):
    chapter = "aobert"
    is_reduced = True

    def _widths(self, settings: AOBERTSettings) -> dict[str, int]:
        return self.widths(settings, settings.modalities.replace("t", ""))

    def network(self, variant: Variant) -> nn.Module:
        settings = variant.settings
        whole = pretrained.load_network(settings.encoder, for_masked_words=True)
        parts = wrap(whole.base_model), TextCoder.of(settings.encoder).mask_id
        model: Any = variant.architecture(*parts, self._widths(settings), self.goal.width, settings)
        if model.word_head:
            model.word_head.start_from(whole)
        return model

    def batcher(self, variant: Variant) -> PieceBatcher:
        settings, targets = variant.settings, self.goal.targets(self.train)
        return PieceBatcher(
            self.train, TextCoder.of(settings.encoder), settings.modalities, targets
        )

    @staticmethod
    def test_batcher(
        settings: Any, utterances: Utterances, coder: TextCoder | None = None
    ) -> PieceBatcher:
        coder = coder or TextCoder.of(settings.encoder)
        return PieceBatcher(utterances, coder, settings.modalities, np.zeros(len(utterances)))

    def input_weights(self, model: AOBERT, utterances: Utterances) -> np.ndarray:
        """(utterances, inputs) what the attention head gives each."""
        batcher, inputs = self.test_batcher(model.settings, utterances), model.settings.modalities
        return outputs(
            model, batcher, len(inputs), lambda b: model.weights(model.read(b).Z)[..., 0].T, True
        )

    def extras(self, variant: Variant) -> dict[str, Any]:
        found = super().extras(variant)
        if variant.recipe:
            coder = asdict(TextCoder.of(variant.settings.encoder))
            found |= {"coder": coder, "widths": self._widths(variant.settings)}
        return found

    def other_inputs(self, variant: Variant) -> list[str]:
        return [pretrained.fingerprint(variant.settings.encoder)] if variant.recipe else []


class PiecePredictor(GoalPredictor):
    def network(self, description: dict[str, Any]) -> nn.Module:
        architecture_named(description["architecture"], [AOBERT])
        self.coder = TextCoder(**description["coder"])
        encoder, settings = blank(self.coder), AOBERTSettings(**description["model"])
        return AOBERT(encoder, self.coder.mask_id, description["widths"], self.goal.width, settings)

    def batcher(self, settings: Any, utterances: Utterances) -> PieceBatcher:
        return PieceTask.test_batcher(settings, utterances, self.coder)
