"""Using a saved model on the utterances of videos."""

import numpy as np
from torch import nn

from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.models.bclstm.settings import PipelineSettings
from msa_lib.papers.multimodal.predictor import UtterancePredictor, with_own_vectors
from msa_lib.papers.predictor import Saved, architecture_named


class VideoPredictor(UtterancePredictor):
    def build(self, saved: Saved) -> nn.Module:
        architecture_named(saved.description["architecture"], [Pipeline])
        settings = PipelineSettings(**with_own_vectors(saved))
        return Pipeline(saved.description["shapes"], self.goal.width, settings)

    @property
    def reads(self) -> str:
        return str(self.model.settings.modalities)

    def outputs(self, examples: Utterances) -> np.ndarray:
        return self.model.probabilities(examples)
