"""The cheap text-only baseline: a linear model on words and pairs of words."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy import sparse

from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.splits import Examples
from msa_lib.data.words import words_of
from msa_lib.models.linear import SparseLinear

FEATURES = 2**18  # hashed, so there is no vocabulary


@dataclass(frozen=True)
class WordBagSettings:
    penalty: float = 1.0  # ridge's alpha for scores; 1 / C for classes


class WordBag(SparseLinear):
    def __init__(self, outputs: int, settings: WordBagSettings) -> None:
        super().__init__(FEATURES, outputs)
        self.settings = settings

    def features(self, examples: Examples) -> sparse.csr_matrix:
        from sklearn.feature_extraction.text import HashingVectorizer  # slow to import

        def terms(text: str) -> list[str]:
            words = words_of(text.lower())
            return [*words, *map(" ".join, pairwise(words))]

        hasher = HashingVectorizer(analyzer=terms, n_features=FEATURES, binary=True)
        texts = examples.spoken() if isinstance(examples, Utterances) else examples.texts
        return hasher.transform(texts)

    def solve(self, examples: Examples, targets: np.ndarray) -> None:
        from sklearn.linear_model import LogisticRegression, Ridge

        features, penalty = self.features(examples), self.settings.penalty
        if targets.dtype.kind != "f":
            return self.fit(LogisticRegression(alpha=penalty, max_iter=1000), features, targets)
        used = np.unique(features.indices)
        ridge = Ridge(penalty).fit(features[:, used], targets)
        self.weight[0, used.tolist()] = self.weight.new_tensor(ridge.coef_)
        self.bias.fill_(float(ridge.intercept_))
        return None
