"""Using a saved model on parsed sentences."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch

from msa_lib.data.text_files import read_text
from msa_lib.data.treebank import parse_trees, tree_texts
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.errors import DataError
from msa_lib.models.rntn.bags import BagOfWords, BagSettings
from msa_lib.models.rntn.levels import TreeBatcher
from msa_lib.models.rntn.recursive import MVRNN, RNN, RNTN, RecursiveSettings, VecAvg
from msa_lib.papers.paper import architecture_named, prediction_table
from msa_lib.papers.rntn.task import node_probabilities

_ARCHITECTURES = (BagOfWords, VecAvg, RNN, MVRNN, RNTN)


class TreePredictor:
    def __init__(
        self, description: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device
    ) -> None:
        self.vocabulary, self.labels = Vocabulary(description["vocabulary"]), description["labels"]
        architecture = architecture_named(description["architecture"], _ARCHITECTURES)
        settings = BagSettings if architecture is BagOfWords else RecursiveSettings
        with torch.device("meta"):  # nothing is allocated until the shapes are seen to agree
            self.model = architecture(len(self.vocabulary), settings(**description["model"]))
            if isinstance(self.model, BagOfWords):
                self.model.use_pairs(weights["pairs"])
        self.model.load_state_dict(weights, assign=True)
        self.model.to(device)

    def predict(self, trees: str | Iterable[str]) -> pd.DataFrame:
        """The label and class probabilities of each whole tree, such as `[it [is [not good]]]`."""
        return self._table(
            dict(enumerate([trees] if isinstance(trees, str) else trees, 1)), "input"
        )

    def predict_file(self, path: Path) -> pd.DataFrame:
        return self._table(tree_texts(read_text(path)), str(path))

    def _table(self, trees: Mapping[int, str], source: str) -> pd.DataFrame:
        forest = parse_trees(trees, source)
        roots = node_probabilities(self.model, TreeBatcher(forest, self.vocabulary))[forest.roots]
        if len(broken := np.flatnonzero(np.isnan(roots).any(axis=1))):
            line = list(trees)[broken[0]]
            raise DataError(f"{source}, line {line}: the model overflows on this tree.")
        return prediction_table({"tree": list(trees.values())}, roots, self.labels)
