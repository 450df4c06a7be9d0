"""Using a saved model on dialogues."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from msa_lib.data.dialogue_files import read_table
from msa_lib.data.dialogues import Dialogues, Turn, checked
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import DataError
from msa_lib.models.encoder import wrap
from msa_lib.models.ket.bag import BagSettings, TurnBag
from msa_lib.models.ket.batches import make_batcher
from msa_lib.models.ket.graph import Graph
from msa_lib.models.ket.ket import KET, KETSettings
from msa_lib.models.ket.pretrained import EncoderClassifier, EncoderSettings
from msa_lib.models.ket.rivals import CNN, CNNContextLSTM, ContextLSTM, DialogueRNN, RivalSettings
from msa_lib.papers.paper import architecture_named, prediction_table
from msa_lib.training.predicting import probabilities

_SETTINGS: dict[type[torch.nn.Module], type] = {
    KET: KETSettings,
    EncoderClassifier: EncoderSettings,
    TurnBag: BagSettings,
}
_SETTINGS |= dict.fromkeys((CNN, CNNContextLSTM, ContextLSTM, DialogueRNN), RivalSettings)


def dialogues_of(given: Iterable[Iterable[str | tuple[str, str]]]) -> Dialogues:
    """A dialogue is a list of turns, and a turn is a text or a (speaker, text) pair."""
    dialogues = []
    for number, turns in enumerate(given, start=1):
        where = f"input, dialogue {number}"
        if not isinstance(turns, list):  # a (speaker, text) tuple would pass for two turns
            raise DataError(f"{where}: expected a list of turns. Give a list of such lists.")
        pairs = [("", turn) if isinstance(turn, str) else turn for turn in turns]
        for pair in pairs:
            if not isinstance(pair, tuple | list) or [isinstance(s, str) for s in pair] != [1, 1]:
                raise DataError(f"{where}: a turn is a text, or a (speaker, text) pair.")
        dialogues.append(checked([Turn(text, speaker) for speaker, text in pairs], where))
    return Dialogues(tuple(dialogues))


class DialoguePredictor:
    def __init__(
        self, description: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device
    ) -> None:
        architecture = architecture_named(description["architecture"], _SETTINGS)
        self.settings = _SETTINGS[architecture](**description["model"])
        self.labels = description["labels"]
        self.reader: Vocabulary | TextCoder
        if architecture is EncoderClassifier:
            self.reader = TextCoder(**description["coder"])
            parts: list[Any] = [wrap(self.reader.untrained())]
        else:
            self.reader = Vocabulary(description["vocabulary"])
            parts = [] if architecture is TurnBag else [weights["words.weight"]]
        if architecture is KET:
            parts.append(Graph._make(weights.get(f"knowledge.{name}") for name in Graph._fields))
        self.model = architecture(*parts, len(self.labels), self.settings)
        self.model.load_state_dict(weights)
        self.model.to(device)

    def predict(self, dialogues: Iterable[Iterable[str | tuple[str, str]]]) -> pd.DataFrame:
        """The label and class probabilities of every turn of each dialogue, in float32."""
        read = dialogues_of(dialogues)
        return self._table(read, read.dialogue_of + 1)

    def predict_file(self, path: Path) -> pd.DataFrame:
        """A row for each of the file's, in its order."""
        table = read_table(path, need_labels=False)
        found = self._table(table.dialogues, table.names)
        return found.iloc[np.argsort(table.lines)].reset_index(drop=True)

    def _table(self, dialogues: Dialogues, names: Any) -> pd.DataFrame:
        if isinstance(self.model, TurnBag):
            found = self.model.probabilities(self.model.features(dialogues))
        else:
            batcher = make_batcher(dialogues, self.settings, self.reader, self.labels)
            found = probabilities(self.model, batcher, len(self.labels))
        speakers = [dialogues.turns[index].speaker for index in dialogues.targets]
        inputs = {"dialogue_id": names, "speaker": speakers, "text": dialogues.texts}
        return prediction_table(inputs, found, self.labels)
