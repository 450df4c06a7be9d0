"""The baselines that ignore the tree: linear models on the words, or word pairs, of a phrase."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from scipy import sparse

from msa_lib.data.forest import Forest
from msa_lib.data.indexing import ranges
from msa_lib.models.linear import SparseLinear


@dataclass(frozen=True)
class BagSettings:
    learner: Literal["nb", "svm"] = "nb"
    bigrams: bool = False
    strength: float = 1.0  # naive Bayes' smoothing, or the SVM's C
    examples: Literal["nodes", "phrases", "sentences"] = "nodes"  # "phrases": each distinct once
    length_power: float = 0.0  # an example is weighted by its length to this power
    unit_length: bool = False  # scale each bag to length 1


class BagOfWords(SparseLinear):
    pairs: torch.Tensor

    def __init__(self, n_words: int, settings: BagSettings, classes: int = 5) -> None:
        super().__init__(n_words - 1, classes)
        self.n_words, self.settings = n_words, settings
        self.register_buffer("pairs", torch.zeros(0, dtype=torch.int64))  # sorted codes

    def use_pairs(self, codes: np.ndarray | torch.Tensor) -> None:
        """Count these word pairs too: sorted values of `pair_codes`."""
        self.pairs = torch.as_tensor(codes).clone()
        self.weight = torch.zeros(len(self.bias), self.n_words - 1 + len(codes))

    def counts(self, forest: Forest, word_ids: np.ndarray) -> sparse.csr_matrix:
        """(nodes, words + pairs) how often each known word and pair is in each phrase."""
        blocks = [_span_counts(word_ids, forest.starts, forest.lengths, self.n_words)]
        if len(self.pairs):
            pairs, codes = self.pairs.cpu().numpy(), pair_codes(word_ids, self.n_words)
            found = np.searchsorted(pairs, codes).clip(max=len(pairs) - 1)
            ids = np.where(pairs[found] == codes, found + 1, 0)
            blocks.append(_span_counts(ids, forest.starts, forest.lengths - 1, len(pairs) + 1))
        bags = sparse.hstack(blocks, format="csr")
        if self.settings.unit_length:
            norms = sparse.linalg.norm(bags, axis=1).clip(min=1)
            bags = sparse.diags(1 / norms) @ bags
        return bags


def pair_codes(word_ids: np.ndarray, n_words: int) -> np.ndarray:
    """(words - 1,) one number for each word and the next."""
    return word_ids[:-1] * n_words + word_ids[1:]


def _span_counts(
    ids: np.ndarray, starts: np.ndarray, lengths: np.ndarray, width: int
) -> sparse.csr_matrix:
    columns = ids[ranges(starts, lengths)]
    ends = np.concatenate([[0], np.cumsum(lengths)])
    counts = sparse.csr_matrix((np.ones(len(columns)), columns, ends), (len(starts), width))
    counts.sum_duplicates()
    return counts[:, 1:]  # id 0 is whatever training lacked
