"""The cheap baseline: logistic regression on words and pairs, by nearness to the aspect."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from msa_lib.data.aspects import Aspect, Aspects
from msa_lib.data.words import words_of
from msa_lib.models.linear import SparseLinear

FEATURES = 2**18  # hashed, so there is no vocabulary


@dataclass(frozen=True)
class BagSettings:
    strength: float = 1.0  # scikit-learn's C
    reach: float = 4.0  # words over which nearness falls to 1/e


class ContextBag(SparseLinear):
    def __init__(self, encoder: None, settings: BagSettings, classes: int = 3) -> None:
        super().__init__(FEATURES, classes)
        self.settings = settings

    def features(self, aspects: Aspects) -> sparse.csr_matrix:
        from sklearn.feature_extraction import FeatureHasher  # slow to import

        if not len(aspects):
            return sparse.csr_matrix((0, FEATURES))
        return FeatureHasher(FEATURES, input_type="pair").transform(
            map(self._weighted, aspects.rows)
        )

    def _weighted(self, aspect: Aspect) -> list[tuple[str, float]]:
        words = [word.lower() for word in words_of(aspect.text)]
        nearness = np.exp(-word_distance(aspect.word_mask()) / self.settings.reach)
        pairs = [" ".join(pair) for pair in pairwise(words)]
        grams = [*zip(words, nearness, strict=True), *zip(pairs, nearness[1:], strict=True)]
        return [(f"near {gram}", w) for gram, w in grams] + [
            (f"any {gram}", 0.5) for gram, _ in grams
        ]


def word_distance(is_aspect: np.ndarray) -> np.ndarray:
    """(n,) words to the nearest word of the aspect."""
    first, last = np.flatnonzero(is_aspect)[[0, -1]]
    places = np.arange(len(is_aspect))
    return abs(places - places.clip(first, last))
