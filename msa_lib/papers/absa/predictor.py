"""Using a saved model on sentences and their aspects."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from msa_lib.data.aspect_files import locate, read_aspects
from msa_lib.data.aspects import POLARITIES, Aspects
from msa_lib.data.pretrained import TextCoder
from msa_lib.errors import DataError, FormatError
from msa_lib.models.absa.bag import BagSettings, ContextBag
from msa_lib.models.absa.mlp import EncoderMLP, MLPSettings
from msa_lib.models.absa.tree_models import ASGCN, PWCN, RGAT, BiLSTM, TreeSettings
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa.inputs import GIVEN_TREES, INDUCED_TREES, make_batcher
from msa_lib.papers.paper import architecture_named, prediction_table
from msa_lib.training.predicting import probabilities

_SETTINGS: dict[type[torch.nn.Module], type] = {EncoderMLP: MLPSettings, ContextBag: BagSettings}
_SETTINGS |= dict.fromkeys((BiLSTM, ASGCN, PWCN, RGAT), TreeSettings)


def aspects_of(pairs: Iterable[tuple[str, str]]) -> Aspects:
    """From (sentence, aspect) pairs. Where the term occurs twice, write `$T$` for the one meant."""
    rows = []
    for number, pair in enumerate(pairs, start=1):
        if isinstance(pair, str) or len(pair) != 2 or not all(isinstance(s, str) for s in pair):
            raise DataError(f"input, row {number}: expected a (sentence, aspect) pair.")
        rows.append(locate(*pair, f"input, row {number}"))
    return Aspects.of(rows)


class AspectPredictor:
    def __init__(
        self, description: dict[str, Any], weights: dict[str, torch.Tensor], device: torch.device
    ) -> None:
        architecture = architecture_named(description["architecture"], _SETTINGS)
        self.settings = _SETTINGS[architecture](**description["model"])
        if getattr(self.settings, "trees", None) in INDUCED_TREES:
            raise FormatError(
                f"This model reads {self.settings.trees} trees, and its folder lacks the encoder "
                "that induces them. Use it through the chapter's `task.predict`."
            )
        self.labels = description["labels"]
        self.coder = TextCoder(**description["coder"]) if description["coder"] else None
        self.model = architecture(
            wrap(self.coder.untrained()) if self.coder else None, self.settings
        )
        self.model.load_state_dict(weights)
        self.model.to(device)

    def predict(self, pairs: Iterable[tuple[str, str]]) -> pd.DataFrame:
        """The label and class probabilities of each (sentence, aspect) pair, in float32."""
        return self._table(aspects_of(pairs))

    def predict_file(self, path: Path) -> pd.DataFrame:
        return self._table(read_aspects(path, need_labels=False))

    def _table(self, aspects: Aspects) -> pd.DataFrame:
        if isinstance(self.model, ContextBag):
            found = self.model.probabilities(self.model.features(aspects))
        else:
            batcher = make_batcher(aspects, self.settings, self.coder, GIVEN_TREES.__getitem__)
            found = probabilities(self.model, batcher, len(POLARITIES))
        inputs = {
            "text": aspects.texts,
            "aspect": [row.term for row in aspects.rows],
            "start": [row.start for row in aspects.rows],
        }
        return prediction_table(inputs, found, self.labels)
