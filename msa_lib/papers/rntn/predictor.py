"""Using a saved model on sentences, or on their trees."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from torch import nn

from msa_lib.data.cells import as_text
from msa_lib.data.columns import Columns
from msa_lib.data.forest import Forest
from msa_lib.data.sentences import parse_sentences
from msa_lib.data.sheets import Records
from msa_lib.data.tables import Row, Source, Table, holds_table, open_table
from msa_lib.data.text_files import MAX_STREAMED_BYTES, read_lines
from msa_lib.data.treebank import is_tree, parse_trees, tree_texts
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.data.words import check_length
from msa_lib.errors import DataError
from msa_lib.models.rntn.bags import BagOfWords, BagSettings
from msa_lib.models.rntn.levels import TreeBatcher
from msa_lib.models.rntn.recursive import MVRNN, RNN, RNTN, RecursiveSettings, VecAvg
from msa_lib.papers.predictor import Predictor, Saved, architecture_named
from msa_lib.papers.rntn.task import node_probabilities

_ARCHITECTURES = (BagOfWords, VecAvg, RNN, MVRNN, RNTN)
_EITHER = "text or tree"  # the one column of a list, or of a file with no header


def _is_header(names: set[str]) -> bool:
    return bool(names & {"text", "tree"})


def _lines_table(name: str, records: Callable[[], Records]) -> Table:
    first = next((values[0] for _, values in records()), "[]")
    return Table(name, ["tree" if is_tree(as_text(first)) else "text"], [_EITHER], records)


def _tree_in(row: Row) -> str:
    either = row.cells.get(_EITHER, "")
    return either if is_tree(either) else row.cells.get("tree", "")


def _text_in(row: Row) -> str:
    return check_length(row.cells.get("text") or row.cells.get(_EITHER, ""), row.where)


class TreePredictor(Predictor):
    def build(self, saved: Saved) -> nn.Module:
        self.vocabulary = Vocabulary(saved.description["vocabulary"])
        architecture = architecture_named(saved.description["architecture"], _ARCHITECTURES)
        kind = BagSettings if architecture is BagOfWords else RecursiveSettings
        settings = kind(**saved.description["model"])
        with torch.device("meta"):  # nothing is allocated until the shapes are seen to agree
            model = architecture(len(self.vocabulary), settings, self.goal.width)
            if isinstance(model, BagOfWords):
                model.use_pairs(saved.weights["pairs"])
        return model

    def predict_values(self, values: str | Iterable[str]) -> pd.DataFrame:
        """Each is a sentence, or a tree such as `[it [is [not good]]]`."""
        texts = [values] if isinstance(values, str) else list(values)
        if any(isinstance(text, list | tuple | dict) for text in texts):
            raise DataError("input: expected a sentence or a tree, or a list of those.")
        table = _lines_table("input", lambda: enumerate(([text] for text in texts), start=1))
        return self.answer_frame(pd.DataFrame({table.header[0]: texts}), table)

    def open(self, source: Source, columns: Columns) -> Table:
        if holds_table(source, _is_header, columns):
            needs = "a column named text or tree"
            return open_table(source, _is_header, columns, needs, MAX_STREAMED_BYTES)
        path = Path(source)
        return _lines_table(
            str(path),
            lambda: ((k, [text]) for k, text in tree_texts(read_lines(path, MAX_STREAMED_BYTES))),
        )

    def read(self, table: Table, rows: Sequence[Row]) -> tuple[list[Row], list[Row]]:
        """Trees come first. Parsing is left to `outputs`, as it is most of the work."""
        trees = [row for row in rows if _tree_in(row)]
        ordered = trees + [row for row in rows if not _tree_in(row) and _text_in(row)]
        return ordered, ordered

    def outputs(self, examples: Sequence[Row]) -> np.ndarray:
        trees = {row.line: tree for row in examples if (tree := _tree_in(row))}
        texts = [_text_in(row) for row in examples[len(trees) :]]
        forests = parse_trees(trees, examples[0].source), self.parse(texts)
        return np.concatenate([self.of_roots(forest) for forest in forests if len(forest)])

    def parse(self, texts: Sequence[str]) -> Forest:
        return parse_sentences(texts)

    def of_roots(self, forest: Forest) -> np.ndarray:
        return node_probabilities(self.model, TreeBatcher(forest, self.vocabulary))[forest.roots]
