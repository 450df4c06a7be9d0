"""Using a saved model on dialogues."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from msa_lib.data.columns import Columns
from msa_lib.data.dialogue_files import dialogue_of, dialogues_in, open_dialogues
from msa_lib.data.dialogues import MAX_TURNS, Dialogues, Turn, checked
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.tables import Row, Source, Table
from msa_lib.data.text_files import MAX_STREAMED_BYTES
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import DataError
from msa_lib.models.encoder import blank
from msa_lib.models.ket.bag import BagSettings, TurnBag
from msa_lib.models.ket.batches import make_batcher
from msa_lib.models.ket.graph import Graph
from msa_lib.models.ket.ket import KET, KETSettings
from msa_lib.models.ket.pretrained import EncoderClassifier, EncoderSettings
from msa_lib.models.ket.rivals import CNN, CNNContextLSTM, ContextLSTM, DialogueRNN, RivalSettings
from msa_lib.papers.predictor import Predictor, Saved, architecture_named
from msa_lib.training.predicting import probabilities

_SETTINGS: dict[type[nn.Module], type] = {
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


class DialoguePredictor(Predictor):
    group_limit = MAX_TURNS

    def build(self, saved: Saved) -> nn.Module:
        description, weights = saved.description, saved.weights
        architecture = architecture_named(description["architecture"], _SETTINGS)
        self.reader: Vocabulary | TextCoder
        if architecture is EncoderClassifier:
            self.reader = TextCoder(**description["coder"])
            parts: list[Any] = [blank(self.reader)]
        else:
            self.reader = Vocabulary(description["vocabulary"])
            parts = [] if architecture is TurnBag else [weights["words.weight"]]
        if architecture is KET:
            parts.append(Graph._make(weights.get(f"knowledge.{name}") for name in Graph._fields))
        return architecture(
            *parts, self.goal.width, _SETTINGS[architecture](**description["model"])
        )

    def predict_values(self, values: Any) -> pd.DataFrame:
        """One dialogue, or a list of them."""
        given = [values] if isinstance(values, str) else list(values)
        read = dialogues_of(given if any(isinstance(each, list) for each in given) else [given])
        speakers = [turn.speaker for turn in read.turns]
        return self.answer(
            read, dialogue_id=read.dialogue_of + 1, speaker=speakers, text=read.texts
        )

    def open(self, source: Source, columns: Columns) -> Table:
        return open_dialogues(source, columns, MAX_STREAMED_BYTES)

    def grouping(self, table: Table) -> Callable[[Row], object]:
        return dialogue_of

    def read(self, table: Table, rows: Sequence[Row]) -> tuple[Dialogues, list[Row]]:
        return dialogues_in(rows, with_labels=False)

    def outputs(self, examples: Dialogues) -> np.ndarray:
        if isinstance(self.model, TurnBag):
            return self.model.probabilities(self.model.features(examples))
        batcher = make_batcher(examples, self.model.settings, self.reader, self.goal.classes)
        return probabilities(self.model, batcher, self.goal.width, self.is_reduced)
