"""Inducing trees from an encoder. Each is cached as it is made, so the work can be stopped."""

import copy
import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing

import numpy as np
from torch import nn

from msa_lib.data.english import Dependencies
from msa_lib.data.pretrained import TextCoder
from msa_lib.errors import DataError
from msa_lib.files import cache_folder
from msa_lib.models.absa.graphs import decode
from msa_lib.models.absa.masking import impact_matrix
from msa_lib.models.encoder import Encoder
from msa_lib.progress import progress_bar
from msa_lib.training.device import autocast, reduced_precision
from msa_lib.training.fingerprint import code_key

MAX_WORDS = 200  # the cost grows with the cube of the length


class Inducer:
    def __init__(self, encoder: Encoder, coder: TextCoder, reduced: bool = False) -> None:
        if coder.mask_id is None:
            raise DataError("Perturbed Masking needs an encoder that has a mask token.")
        self.encoder, self.coder, self.mask_id = encoder.eval(), coder, coder.mask_id
        self.layer = max(encoder.depth - 1, 1)  # the paper reads layer 11 of 12
        self.device = next(encoder.parameters()).device
        self.precision = reduced_precision(self.device) if reduced else None
        self.runner = self.encoder
        if self.precision:  # cast once, not for every sentence
            self.runner = copy.deepcopy(self.encoder)
            for module in self.runner.modules():
                if isinstance(module, nn.Linear):
                    module.to(self.precision)

    def tokens(self, words: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The sentence's token ids, and each token's word as `impact_matrix` counts them."""
        (pieces,) = self.coder.pieces([" ".join(words)])
        if len(words) > MAX_WORDS or len(pieces.ids) > self.coder.max_tokens:
            raise DataError(
                f"Trees are induced for up to {MAX_WORDS} words and {self.coder.max_tokens} "
                f"tokens. This text is longer: {' '.join(words[:8])} ..."
            )
        ends = np.cumsum([len(word) + 1 for word in words]) - 1
        first, last = pieces.spans.T
        word_of = np.where(last > first, 1 + np.searchsorted(ends, last), -1)
        word_of[0] = 0
        return pieces.ids, word_of

    def impact(self, words: Sequence[str]) -> np.ndarray:
        """(n, 1 + n) the impact on each word of the start token, then of each word."""
        with autocast(self.device, self.precision):
            return impact_matrix(
                self.runner, *self.tokens(words), len(words), self.mask_id, self.layer
            )

    def trees(self, sentences: Sequence[Sequence[str]]) -> list[Dependencies]:
        texts = [json.dumps(list(words)) for words in sentences]
        with closing(self._cache()) as cache:
            heads = dict(cache.execute("SELECT words, heads FROM trees"))
            waiting = [text for text in dict.fromkeys(texts) if text not in heads]
            for text in waiting:
                self.tokens(json.loads(text))  # refuse a long text now, not after an hour
            with progress_bar("inducing trees", len(waiting)) as bar:
                for text in waiting:
                    heads[text] = json.dumps(decode(self.impact(json.loads(text))).heads)
                    with cache:
                        cache.execute("REPLACE INTO trees VALUES (?, ?)", (text, heads[text]))
                    bar.update()
        return [Dependencies(json.loads(heads[text])) for text in texts]

    def _cache(self) -> sqlite3.Connection:
        """One file for each combination of weights, tokenizer, layer, precision and code."""
        code, path = code_key([type(self), type(self.encoder)]), ":memory:"
        if code:
            settings = [
                code,
                self.coder.tokenizer_json,
                self.coder.config,
                self.layer,
                str(self.precision),
            ]
            digest = hashlib.sha256(json.dumps(settings).encode())
            for tensor in self.encoder.state_dict().values():
                digest.update(tensor.cpu().contiguous().numpy())
            (cache_folder() / "trees").mkdir(parents=True, exist_ok=True)
            path = str(cache_folder() / "trees" / f"{digest.hexdigest()[:32]}.sqlite")
        cache = sqlite3.connect(path, timeout=60)
        cache.execute("CREATE TABLE IF NOT EXISTS trees (words TEXT PRIMARY KEY, heads TEXT)")
        return cache
