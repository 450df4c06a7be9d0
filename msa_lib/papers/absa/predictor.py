"""Using a saved model on sentences and their aspects."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from torch import nn

from msa_lib.data.aspect_files import aspect_in, locate, read_aspects
from msa_lib.data.aspects import Aspects
from msa_lib.data.columns import Columns
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.tables import Row, Source, Table, has_text, holds_table, open_table
from msa_lib.data.text_files import MAX_STREAMED_BYTES
from msa_lib.errors import DataError, FormatError
from msa_lib.models.absa.bag import BagSettings, ContextBag
from msa_lib.models.absa.mlp import EncoderMLP, MLPSettings
from msa_lib.models.absa.tree_models import ASGCN, PWCN, RGAT, BiLSTM, TreeSettings
from msa_lib.models.encoder import blank
from msa_lib.papers.absa.inputs import GIVEN_TREES, INDUCED_TREES, make_batcher
from msa_lib.papers.predictor import Predictor, Saved, architecture_named
from msa_lib.training.predicting import probabilities

_SETTINGS: dict[type[nn.Module], type] = {EncoderMLP: MLPSettings, ContextBag: BagSettings}
_SETTINGS |= dict.fromkeys((BiLSTM, ASGCN, PWCN, RGAT), TreeSettings)


def aspects_of(pairs: Iterable[Any]) -> Aspects:
    """From a sentence with one aspect, or a list of them. `$T$` may stand for the one meant."""
    rows = []
    for number, pair in enumerate(pairs, start=1):
        text, terms = pair if isinstance(pair, tuple | list) and len(pair) == 2 else (None, "")
        terms = terms if isinstance(terms, tuple | list) else [terms]
        if not all(isinstance(each, str) for each in [text, *terms]) or not terms:
            raise DataError(f"input, row {number}: expected a (sentence, aspect) pair.")
        rows += [locate(str(text), term, f"input, row {number}") for term in terms]
    return Aspects.of(rows)


class AspectPredictor(Predictor):
    def build(self, saved: Saved) -> nn.Module:
        description = saved.description
        architecture = architecture_named(description["architecture"], _SETTINGS)
        settings = _SETTINGS[architecture](**description["model"])
        if getattr(settings, "trees", None) in INDUCED_TREES:
            raise FormatError(
                f"This model reads {settings.trees} trees, and its folder lacks the encoder "
                "that induces them. Use it through the chapter's `task.predict`."
            )
        self.coder = TextCoder(**description["coder"]) if description["coder"] else None
        encoder = blank(self.coder) if self.coder else None
        return architecture(encoder, settings, self.goal.width)

    def predict_values(self, values: Any) -> pd.DataFrame:
        """One (sentence, aspects) pair, or a list of them."""
        is_one = isinstance(values, tuple) and bool(values) and isinstance(values[0], str)
        return self._table(aspects_of([values] if is_one else values))

    def open(self, source: Source, columns: Columns) -> Table | pd.DataFrame:
        if holds_table(source, has_text, columns):
            return open_table(source, has_text, columns, limit=MAX_STREAMED_BYTES).needing("aspect")
        return self._table(read_aspects(Path(source), need_labels=False))

    def read(self, table: Table, rows: Sequence[Row]) -> tuple[Aspects, list[Row]]:
        filled = [row for row in rows if row.cells["text"] or row.cells["aspect"]]
        return Aspects.of(map(aspect_in, filled)), filled

    def outputs(self, examples: Aspects) -> np.ndarray:
        if isinstance(self.model, ContextBag):
            return self.model.probabilities(self.model.features(examples))
        batcher = make_batcher(examples, self.model.settings, self.coder, GIVEN_TREES.__getitem__)
        return probabilities(self.model, batcher, self.goal.width, self.is_reduced)

    def _table(self, aspects: Aspects) -> pd.DataFrame:
        terms, starts = [row.term for row in aspects.rows], [row.start for row in aspects.rows]
        return self.answer(aspects, text=aspects.texts, aspect=terms, start=starts)
