"""What a saved model of any multimodal chapter takes as input."""

import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from msa_lib.data.columns import Columns, feature_columns
from msa_lib.data.multimodal.sources import PACKED, read_for_prediction
from msa_lib.data.multimodal.steps import BUILT_IN, VECTORS_FILE
from msa_lib.data.multimodal.stored import TABLE
from msa_lib.data.multimodal.table import (
    is_header,
    is_moud,
    open_utterances,
    utterances_in,
    video_of,
)
from msa_lib.data.multimodal.utterances import MAX_UTTERANCES, MODALITIES, Utterance, Utterances
from msa_lib.data.sheets import line_records
from msa_lib.data.tables import Row, Source, Table, holds_table
from msa_lib.data.text_files import MAX_STREAMED_BYTES
from msa_lib.data.words import tidy
from msa_lib.errors import DataError
from msa_lib.media.files import is_media
from msa_lib.models.word_bag import WordBag, WordBagSettings
from msa_lib.papers.multimodal.task import answer
from msa_lib.papers.predictor import Predictor, Saved


def utterances_of(videos: Iterable[str | list[str]]) -> Utterances:
    """A video is one text, or a list of what is said in it."""
    rows = []
    for number, video in enumerate(videos, start=1):
        texts = [video] if isinstance(video, str) else video
        if not isinstance(texts, list) or not all(isinstance(text, str) for text in texts):
            raise DataError(f"input, video {number}: expected a text, or a list of texts.")
        rows += [Utterance(str(number), clip, tidy(text)) for clip, text in enumerate(texts, 1)]
    return Utterances.of(rows, "input")


def with_own_vectors(saved: Saved) -> dict[str, Any]:
    """The model's settings, naming the word vectors that its folder carries, if it does."""
    carried = saved.folder / VECTORS_FILE
    is_used = carried.is_file() and saved.description["model"].get("vectors") not in BUILT_IN
    return saved.description["model"] | ({"vectors": str(carried)} if is_used else {})


class UtterancePredictor(Predictor):
    group_limit = MAX_UTTERANCES

    @property
    def reads(self) -> str:
        """The letters of the modalities that the model needs."""
        return getattr(self.model.settings, "reads", "t")

    def predict_values(self, values: Utterances | str | Iterable[str | list[str]]) -> pd.DataFrame:
        """Texts suit a model that reads only words."""
        if not isinstance(values, Utterances):
            values = utterances_of([values] if isinstance(values, str) else values)
        videos, clips = [row.video for row in values.rows], [row.clip for row in values.rows]
        return self.answer(values, video_id=videos, clip_id=clips, text=values.texts)

    def open(self, source: Source, columns: Columns) -> Table | pd.DataFrame:
        """Anything that can be trained on, or a video or sound file."""
        if isinstance(source, Path):
            source = source / TABLE if (source / TABLE).is_file() else source
            if is_media(source):
                return self._predict_media(source)
            if source.is_dir() or source.suffix.lower() in PACKED or is_moud(source):
                return self.predict_values(read_for_prediction(source))
            if self.reads == "t" and not holds_table(source, is_header, columns):
                return Table(str(source), ["text"], ["text"], partial(line_records, source))
        table = open_utterances(source, columns, MAX_STREAMED_BYTES)
        found = feature_columns(table.names)
        for modality, names in self.trained_on.get("features", {}).items():
            is_read = modality in [MODALITIES[letter] for letter in self.reads]
            if is_read and (odd := set(names) ^ set(found.get(modality, []))):
                raise DataError(
                    f"{table.name} must have the {len(names):,} {modality} columns that the model "
                    f"was trained on, and no other. They differ in {min(odd)}."
                )
        return table

    def grouping(self, table: Table) -> Callable[[Row], object] | None:
        return video_of if "video_id" in table.names else None

    def read(self, table: Table, rows: Sequence[Row]) -> tuple[Utterances, Sequence[Row]]:
        folder = Path(table.name).parent if Path(table.name).is_file() else None
        if self.reads == "t" and "text" in table.names and "video_id" not in table.names:
            rows = [row for row in rows if row.cells["text"]]
        return utterances_in(rows, table.names, folder).utterances, rows

    def _predict_media(self, path: Path) -> pd.DataFrame:
        from msa_lib.media.extract import extract  # needs the `media` extra

        with tempfile.TemporaryDirectory() as folder:
            extract(path, Path(folder))
            times = pd.read_csv(Path(folder, TABLE), usecols=["start", "end"])
            found = self.predict_values(read_for_prediction(Path(folder)))
        return pd.concat([found.iloc[:, :2], times, found.iloc[:, 2:]], axis=1)


class GoalPredictor(UtterancePredictor):
    """For a model of an `UtteranceTask`."""

    def build(self, saved: Saved) -> nn.Module:
        if saved.description["architecture"] == WordBag.__name__:
            return WordBag(self.goal.width, WordBagSettings(**saved.description["model"]))
        return self.network(saved.description | {"model": with_own_vectors(saved)})

    @abstractmethod
    def network(self, description: dict[str, Any]) -> nn.Module: ...

    @abstractmethod
    def batcher(self, settings: Any, utterances: Utterances) -> Any: ...

    def outputs(self, examples: Utterances) -> np.ndarray:
        return answer(self.model, self.goal, examples, self.batcher, self.is_reduced)
