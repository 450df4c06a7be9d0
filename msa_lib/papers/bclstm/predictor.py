"""Using a saved model on the utterances of videos."""

from typing import Any

import numpy as np
import pandas as pd
import torch

from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.models.bclstm.pipeline import Pipeline
from msa_lib.models.bclstm.settings import PipelineSettings
from msa_lib.papers.multimodal.predictor import UtterancePredictor
from msa_lib.papers.paper import architecture_named, prediction_table


class VideoPredictor(UtterancePredictor):
    def __init__(
        self, description: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device
    ) -> None:
        architecture_named(description["architecture"], [Pipeline])
        self.labels, settings = description["labels"], PipelineSettings(**description["model"])
        self.model = Pipeline(description["shapes"], len(self.labels), settings)
        self.model.load_state_dict(weights)
        self.model.to(device)

    def answer(self, utterances: Utterances, inputs: dict[str, Any]) -> pd.DataFrame:
        found = self.model.probabilities(utterances) if len(utterances) else None
        empty = np.empty((0, len(self.labels)))
        return prediction_table(inputs, empty if found is None else found, self.labels)
