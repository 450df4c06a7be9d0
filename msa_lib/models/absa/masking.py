"""Perturbed Masking (Wu et al., 2020): how much does an encoder's view of word i rest on word j?

    f(i, j) = || H(i masked)_i - H(i and j masked)_i ||

Masking {i, j} is the same input as masking {j, i}, so one pass gives both f(i, j) and f(j, i).
Layers above the one that is read are not run, and that one is finished at masked tokens only.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from msa_lib.models.encoder import Encoder, Tokens

TOKENS_PER_BATCH = 1024


@dataclass(frozen=True)
class Sentence:
    """A sentence of n words, and the encoder that reads it."""

    encoder: Encoder
    layer: int
    mask_id: int
    ids: np.ndarray  # (tokens,)
    word_of: np.ndarray  # (tokens,) counted from 1; 0 is the start token, and -1 any other
    n: int

    def with_masks(self, masked: np.ndarray) -> Tokens:
        """A copy of the sentence for each row of `masked`: (copies, tokens)."""
        device = next(self.encoder.parameters()).device
        tokens = Tokens.of(list(np.where(masked, self.mask_id, self.ids)))
        return tokens.to(device)

    @torch.no_grad()
    def states_at(self, masked: np.ndarray) -> Tensor:
        """(copies, tokens) -> (masks, width)"""
        size, states = max(1, TOKENS_PER_BATCH // len(self.ids)), []
        for rows in np.array_split(masked, -(-len(masked) // size)):
            tokens = self.with_masks(rows)
            at = torch.from_numpy(np.flatnonzero(rows)).to(tokens.ids.device)
            states.append(self.encoder(tokens, self.layer, at).float().cpu())
        return torch.cat(states)

    def by_word(self, moved: Tensor, token: np.ndarray, other: np.ndarray) -> np.ndarray:
        """(1 + n, 1 + n) the mean over a word's tokens of how far masking `other` moved them."""
        impact, word = np.zeros((self.n + 1, self.n + 1)), self.word_of[token]
        pieces = np.bincount(self.word_of[self.word_of >= 0])
        np.add.at(impact, (word, other), moved.norm(dim=1).numpy() / pieces[word])
        return impact


def impact_matrix(sentence: Sentence) -> np.ndarray:
    """(n, 1 + n): the impact on each word of the start token, then of each word."""
    n, word_of = sentence.n, sentence.word_of
    masked = word_of == np.arange(1, n + 1)[:, None]  # (words, tokens)
    alone = torch.zeros(len(word_of), sentence.encoder.width)  # with only its own word masked
    alone[masked.nonzero()[1]] = sentence.states_at(masked)
    return impact_of_pairs(sentence, alone, *np.tril_indices(n + 1, k=-1))[1:]


def impact_of_pairs(sentence: Sentence, alone: Tensor, i: np.ndarray, j: np.ndarray) -> np.ndarray:
    """(1 + n, 1 + n): f(i, j) and f(j, i) for these pairs, and zero elsewhere."""
    word_of = sentence.word_of
    masked = (word_of == i[:, None]) | (word_of == j[:, None])  # (pairs, tokens)
    pair, token = masked.nonzero()
    moved = sentence.states_at(masked) - alone[token]  # (masks, width)
    return sentence.by_word(moved, token, i[pair] + j[pair] - word_of[token])
