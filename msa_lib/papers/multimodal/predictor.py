"""What a saved model of any multimodal chapter takes as input."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import torch
from torch import nn

from msa_lib.data.multimodal.sources import read_for_prediction
from msa_lib.data.multimodal.utterances import Utterance, Utterances
from msa_lib.data.words import tidy
from msa_lib.errors import DataError
from msa_lib.media.files import is_media
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.multimodal.goal import Goal
from msa_lib.papers.multimodal.task import answer


def utterances_of(videos: Iterable[list[str]]) -> Utterances:
    """A video is a list of what is said in it."""
    rows = []
    for number, texts in enumerate(videos, start=1):
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise DataError(
                f"input, video {number}: expected a list of texts. Give a list of these."
            )
        rows += [Utterance(str(number), clip, tidy(text)) for clip, text in enumerate(texts, 1)]
    return Utterances.of(rows, "input")


class UtterancePredictor(ABC):
    @abstractmethod
    def answer(self, utterances: Utterances, inputs: dict[str, Any]) -> pd.DataFrame:
        """`inputs` are the table's first columns."""

    def predict(self, given: Utterances | Iterable[list[str]]) -> pd.DataFrame:
        """A row for each utterance, in order. Lists of texts suit a model that reads only words."""
        utterances = given if isinstance(given, Utterances) else utterances_of(given)
        inputs = {
            "video_id": [row.video for row in utterances.rows],
            "clip_id": [row.clip for row in utterances.rows],
            "text": utterances.texts,
        }
        return self.answer(utterances, inputs)

    def predict_file(self, path: Path) -> pd.DataFrame:
        """Anything that can be trained on, or a video or sound file."""
        path = Path(path)
        if not is_media(path):
            return self.predict(read_for_prediction(path))
        from msa_lib.media.extract import extract  # needs the `media` extra

        with tempfile.TemporaryDirectory() as folder:
            extract(path, Path(folder))
            return self.predict(read_for_prediction(Path(folder)))


class GoalPredictor(UtterancePredictor):
    """For a model of an `UtteranceTask`. It predicts in float32."""

    def __init__(
        self, description: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device
    ) -> None:
        self.goal = Goal(**description["goal"])
        if description["architecture"] == WordBag.__name__:
            self.model: nn.Module = WordBag(
                self.goal.width, WordBagSettings(**description["model"])
            )
        else:
            self.model = self.network(description)
        self.model.load_state_dict(weights)
        self.model.to(device)

    @abstractmethod
    def network(self, description: dict[str, Any]) -> nn.Module: ...

    @abstractmethod
    def batcher(self, settings: Any, utterances: Utterances) -> Any: ...

    def answer(self, utterances: Utterances, inputs: dict[str, Any]) -> pd.DataFrame:
        return self.goal.table(inputs, answer(self.model, self.goal, utterances, self.batcher))
