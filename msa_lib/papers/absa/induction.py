"""Inducing trees from an encoder. Each is cached as it is made, so the work can be stopped."""

import copy
import hashlib
import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

import numpy as np

from msa_lib.data.english import Dependencies
from msa_lib.data.pretrained import TextCoder
from msa_lib.errors import DataError
from msa_lib.files import cache_folder
from msa_lib.models.absa.graphs import decode
from msa_lib.models.absa.masking import Sentence, impact_matrix
from msa_lib.models.absa.screening import MIN_WORDS, screened_tree
from msa_lib.models.encoder import BertEncoder, Encoder
from msa_lib.models.layers import for_inference
from msa_lib.progress import progress_bar
from msa_lib.training.device import autocast, reduced_precision
from msa_lib.training.fingerprint import code_key

MAX_WORDS = 200  # the cost grows with the cube of the length


class Inducer:
    """`fast` screens the pairs, and multiplies in 16 bits where the hardware gains from it."""

    def __init__(self, encoder: Encoder, coder: TextCoder, fast: bool = False) -> None:
        if coder.mask_id is None:
            raise DataError("Perturbed Masking needs an encoder that has a mask token.")
        self.encoder, self.coder, self.mask_id = encoder.eval(), coder, coder.mask_id
        self.layer = max(encoder.depth - 1, 1)  # the paper reads layer 11 of 12
        self.device = next(encoder.parameters()).device
        self.precision = reduced_precision(self.device) if fast else None
        self.screens = fast and isinstance(encoder, BertEncoder)

    @cached_property
    def _runner(self) -> Encoder:
        return for_inference(copy.deepcopy(self.encoder), self.precision)

    def sentence(self, words: Sequence[str]) -> Sentence:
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
        return Sentence(self._runner, self.layer, self.mask_id, pieces.ids, word_of, len(words))

    def impact(self, words: Sequence[str]) -> np.ndarray:
        """(n, 1 + n) the impact on each word of the start token, then of each word."""
        with autocast(self.device, self.precision):
            return impact_matrix(self.sentence(words))

    def tree(self, words: Sequence[str]) -> Dependencies:
        if not self.screens or len(words) < MIN_WORDS:
            return decode(self.impact(words))
        with autocast(self.device, self.precision):
            return screened_tree(self.sentence(words))

    def trees(self, sentences: Sequence[Sequence[str]]) -> list[Dependencies]:
        texts = [json.dumps(list(words)) for words in sentences]
        with closing(self._cache()) as cache:
            heads = dict(cache.execute("SELECT words, heads FROM trees"))
            waiting = [text for text in dict.fromkeys(texts) if text not in heads]
            for text in waiting:
                self.sentence(json.loads(text))  # refuse a long text now, not after an hour
            with progress_bar("inducing trees", len(waiting)) as bar:
                for text in waiting:
                    heads[text] = json.dumps(self.tree(json.loads(text)).heads)
                    with cache:
                        cache.execute("REPLACE INTO trees VALUES (?, ?)", (text, heads[text]))
                    bar.update()
        return [Dependencies(json.loads(heads[text])) for text in texts]

    def _cache(self) -> sqlite3.Connection:
        """One file for each combination of weights, tokenizer, layer, method and code."""
        code, path = code_key([type(self), type(self.encoder)]), ":memory:"
        if code:
            settings = [
                code,
                self.coder.tokenizer_json,
                self.coder.config,
                self.layer,
                str(self.precision),
                self.screens,
            ]
            digest = hashlib.sha256(json.dumps(settings).encode())
            for tensor in self.encoder.state_dict().values():
                digest.update(tensor.cpu().contiguous().numpy())
            (cache_folder() / "trees").mkdir(parents=True, exist_ok=True)
            path = str(cache_folder() / "trees" / f"{digest.hexdigest()[:32]}.sqlite")
        cache = sqlite3.connect(path, timeout=60)
        cache.execute("CREATE TABLE IF NOT EXISTS trees (words TEXT PRIMARY KEY, heads TEXT)")
        return cache
