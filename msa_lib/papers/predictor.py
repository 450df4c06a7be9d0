"""What every saved model does: answer each row of a table, however long, in its order."""

import re
import shutil
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import torch
from torch import nn

from msa_lib.data.columns import Columns, parse_columns, plain_name
from msa_lib.data.spool import Spool, chunks
from msa_lib.data.tables import SUFFIXES, Row, Source, Table, check_columns
from msa_lib.errors import DataError, FormatError
from msa_lib.media.files import MEDIA
from msa_lib.models.encoder import BertEncoder, Encoder
from msa_lib.models.layers import for_inference
from msa_lib.papers.goal import Goal
from msa_lib.training.device import reduced_precision

_FILE_NAME = re.compile(
    rf".*\w({'|'.join(map(re.escape, (*SUFFIXES, *MEDIA, '.txt', '.xml')))})", re.I
)


class Saved(NamedTuple):
    folder: Path
    description: dict[str, Any]
    weights: dict[str, torch.Tensor]
    device: torch.device
    is_reduced: bool  # whether an encoder multiplies in 16 bits, where the hardware gains


def architecture_named(name: str, known: Iterable[type[nn.Module]]) -> type[nn.Module]:
    for architecture in known:
        if architecture.__name__ == name:
            return architecture
    raise FormatError(
        f"The model's class, {name}, is not part of msa_lib. Build it yourself and give its "
        "`load_state_dict` the safetensors file."
    )


def beside(inputs: pd.DataFrame, answers: pd.DataFrame) -> pd.DataFrame:
    """The answers keep their names. An input that has one of those gets `input_` in front."""
    taken = {plain_name(str(name)) for name in [*inputs.columns, *answers.columns]}
    ours = set(map(plain_name, answers.columns))

    def free(name: Any) -> Any:
        if plain_name(str(name)) in ours:
            while plain_name(name) in taken:
                name = f"input_{name}"
        return name

    return pd.concat([inputs.rename(columns=free), answers.set_axis(inputs.index)], axis=1)


class Predictor(ABC):
    group_limit = 0  # the most rows to a group

    def __init__(self, saved: Saved) -> None:
        self.goal = Goal(**saved.description["goal"])
        self.trained_on = saved.description.get("table", {})  # its `columns` and `features`
        self.model: Any = self.build(saved)
        self.model.load_state_dict(saved.weights, assign=True)
        self.model.to(saved.device).eval()
        encoder = getattr(self.model, "encoder", None)
        self.is_reduced = saved.is_reduced and isinstance(encoder, Encoder)
        if isinstance(encoder, BertEncoder):
            for_inference(encoder, reduced_precision(saved.device) if self.is_reduced else None)

    @abstractmethod
    def build(self, saved: Saved) -> nn.Module:
        """The network, ready for its weights."""

    @abstractmethod
    def predict_values(self, values: Any) -> pd.DataFrame:
        """From Python's strings and lists."""

    @abstractmethod
    def open(self, source: Source, columns: Columns) -> Table | pd.DataFrame:
        """The table to answer. For a file in another format, its finished answers."""

    @abstractmethod
    def read(self, table: Table, rows: Sequence[Row]) -> tuple[Any, Sequence[Row]]:
        """Checked examples, and the row of each. Any other row gets an empty answer."""

    @abstractmethod
    def outputs(self, examples: Any) -> np.ndarray:
        """(examples, goal.width)"""

    def grouping(self, table: Table) -> Callable[[Row], object] | None:
        """What the rows that must be read together share."""
        return None

    def predict(self, inputs: Any, columns: str | Columns | None = None) -> pd.DataFrame:
        """A row for each input, in order: of a DataFrame, a file, or the model's own values."""
        if isinstance(inputs, Path) or (isinstance(inputs, str) and _FILE_NAME.fullmatch(inputs)):
            return self.predict_file(inputs, columns)
        if not isinstance(inputs, pd.DataFrame):
            return self.predict_values(inputs)
        return self.answer_frame(inputs, self._opened(inputs, columns))

    def answer_frame(self, inputs: pd.DataFrame, table: Table) -> pd.DataFrame:
        """`table` has the same rows, numbered from 1."""
        pieces = [a.set_axis([row.line - 1 for row in rows]) for rows, a in self._answered(table)]
        return beside(inputs, pd.concat(pieces).reindex(range(len(inputs))))

    def predict_file(self, path: str | Path, columns: str | Columns | None = None) -> pd.DataFrame:
        return pd.concat(self.stream(path, columns), ignore_index=True)

    def stream(
        self, path: str | Path, columns: str | Columns | None = None
    ) -> Iterator[pd.DataFrame]:
        """`predict_file`, a few thousand rows at a time. All are checked before the first comes."""
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(path).expanduser()
            if path.exists() and not (path.is_file() or path.is_dir()):  # a pipe is read only once
                with path.open("rb") as pipe, (path := Path(scratch, path.name)).open("wb") as copy:
                    shutil.copyfileobj(pipe, copy)
            table = self._opened(path, columns)
            if isinstance(table, pd.DataFrame):
                yield table
                return
            for rows, answers in self._answered(table):
                given = pd.DataFrame([r.values for r in rows], columns=table.header, dtype=object)
                yield beside(given, answers)

    def answer(self, examples: Any, **inputs: Any) -> pd.DataFrame:
        """After the columns `inputs`."""
        return self.goal.table(inputs, self._outputs(examples))

    def _outputs(self, examples: Any) -> np.ndarray:
        return self.outputs(examples) if len(examples) else np.empty((0, self.goal.width), "f")

    def _opened(self, source: Source, columns: str | Columns | None) -> Table | pd.DataFrame:
        """The names that training was given hold too, for a table that has them."""
        given = parse_columns(columns)
        earlier = {
            k: v for k, v in self.trained_on.get("columns", {}).items() if v not in given.values()
        }
        table = self.open(source, earlier | given)
        return check_columns(table, given) if isinstance(table, Table) else table

    def _answered(self, table: Table) -> Iterator[tuple[list[Row], pd.DataFrame]]:
        def in_order() -> Iterator[list[Row]]:
            return chunks([row] for row in table.rows())

        if (group_of := self.grouping(table)) is None:
            for rows in in_order():
                self.read(table, rows)
            for rows in in_order():
                yield rows, self._frame(self._row_outputs(table, rows))
            return
        with closing(Spool()) as spool:
            spool.add(table.rows(), group_of, self.group_limit)
            for rows in chunks(spool.groups()):
                self.read(table, rows)
            for rows in chunks(spool.groups()):
                spool.keep(rows, self._row_outputs(table, rows).tolist())
            for rows in in_order():
                outputs = np.array(spool.answers_to(rows), "f").reshape(-1, self.goal.width)
                yield rows, self._frame(outputs)

    def _row_outputs(self, table: Table, rows: Sequence[Row]) -> np.ndarray:
        """(rows, goal.width), NaN where a row has nothing to answer."""
        examples, answered = self.read(table, rows)
        found = self._outputs(examples)
        if len(broken := np.flatnonzero(~np.isfinite(found).all(axis=1))):
            raise DataError(f"{answered[int(broken[0])].where}: the model overflows on this.")
        places = {row.line: index for index, row in enumerate(rows)}
        outputs = np.full((len(rows), self.goal.width), np.nan, np.float32)
        outputs[[places[row.line] for row in answered]] = found
        return outputs

    def _frame(self, outputs: np.ndarray) -> pd.DataFrame:
        answers = self.goal.table({}, outputs)
        answers[np.isnan(outputs[:, 0])] = np.nan
        return answers
