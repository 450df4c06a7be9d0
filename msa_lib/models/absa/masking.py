"""Perturbed Masking (Wu et al., 2020): how much does an encoder's view of word i rest on word j?

    f(i, j) = || H(i masked)_i - H(i and j masked)_i ||

Masking {i, j} is the same input as masking {j, i}, so one pass gives both f(i, j) and f(j, i).
Layers above the one that is read are not run, and that one is finished at masked tokens only.
"""

import numpy as np
import torch
from torch import Tensor

from msa_lib.models.encoder import Encoder, Tokens

TOKENS_PER_BATCH = 1024


@torch.no_grad()
def impact_matrix(
    encoder: Encoder, ids: np.ndarray, word_of: np.ndarray, n: int, mask_id: int, layer: int
) -> np.ndarray:
    """(n, 1 + n): the impact on each word of the start token, then of each word.

    `word_of` gives each token's word, counted from 1; 0 is the start token, and -1 any other.
    """
    pieces = np.bincount(word_of[word_of >= 0]).clip(min=1)
    impact = np.zeros((n + 1, n + 1))
    alone = torch.zeros(len(ids), encoder.width)  # each token's state with only its word masked
    words = np.arange(1, n + 1)
    size = max(1, TOKENS_PER_BATCH // len(ids))
    for is_pair, (first, second) in enumerate([(words, words), np.tril_indices(n + 1, k=-1)]):
        for start in range(0, len(first), size):
            i, j = first[start : start + size], second[start : start + size]
            masked = (word_of == i[:, None]) | (word_of == j[:, None])  # (inputs, tokens)
            states = _states_at(encoder, np.where(masked, mask_id, ids), masked, layer)
            row, token = masked.nonzero()
            if not is_pair:
                alone[token] = states
                continue
            moved = (states - alone[token]).norm(dim=1).numpy()
            word = word_of[token]
            np.add.at(impact, (word, i[row] + j[row] - word), moved / pieces[word])
    return impact[1:]


def _states_at(encoder: Encoder, inputs: np.ndarray, wanted: np.ndarray, layer: int) -> Tensor:
    device = next(encoder.parameters()).device
    tokens = Tokens(*(column.to(device) for column in Tokens.of(list(inputs))))
    at = torch.from_numpy(np.flatnonzero(wanted)).to(device)
    return encoder(tokens, layer, at).float().cpu()
