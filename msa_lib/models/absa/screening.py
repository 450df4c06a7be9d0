"""The tree of Perturbed Masking, without a pass for every pair of words.

Every impact is first estimated, at the cost of 2n passes. With words i and j masked, only their own
tokens are followed through the encoder. Any other token's key and value is taken to be moved by
the two masks independently:

    K(i, j) ~ K(i) + K(j) - K(none)

A pair then gets its pass only if `HEADROOM` times its estimate could put it in the tree. So the
tree is the full method's, unless an estimate that matters falls short by more than that.
"""

import numpy as np
import torch
from torch import Tensor

from msa_lib.data.english import Dependencies
from msa_lib.models.absa.graphs import decode
from msa_lib.models.absa.masking import Sentence, impact_of_pairs
from msa_lib.models.encoder import BertEncoder, Block

HEADROOM = 2.0
MIN_WORDS = 12  # below this, measuring every pair is as quick
SCORES_AT_ONCE = 2**21  # heads attend in groups, which bounds the memory


def screened_tree(sentence: Sentence) -> Dependencies:
    alone, scores = estimate_impacts(sentence)  # scores: (1 + n, 1 + n), measured bit by bit
    words, measured = np.arange(1, sentence.n + 1), np.eye(sentence.n + 1, dtype=bool)

    def measure(wanted: np.ndarray) -> None:
        wanted[0] = False  # the start token has no head
        new = (wanted | wanted.T) & ~measured
        if new.any():
            scores[new] = impact_of_pairs(sentence, alone, *np.tril(new).nonzero())[new]
            measured[new] = True

    def hopes() -> np.ndarray:
        return np.where(measured, scores, HEADROOM * scores)

    measure(scores == scores.max(axis=1, keepdims=True))
    measure(hopes() >= (scores * measured).max(axis=1, keepdims=True))
    while True:
        tree = decode(hopes()[1:])
        heads = np.add(tree.heads, 1)
        if measured[words, heads].all():
            return tree
        # Its rivals go with each new arc, to save rounds. A root's rivals would be every word.
        wanted = np.zeros_like(measured)
        wanted[1:] = (hopes()[1:] >= scores[words, heads, None]) & (heads > 0)[:, None]
        wanted[words, heads] = True
        measure(wanted)


@torch.no_grad()
def estimate_impacts(sentence: Sentence) -> tuple[Tensor, np.ndarray]:
    """(tokens, width) states with only their own word masked; (1 + n, 1 + n) estimates of f."""
    encoder, word_of, n = sentence.encoder, sentence.word_of, sentence.n
    assert isinstance(encoder, BertEncoder)
    is_j = word_of == np.arange(n + 2)[:, None]  # (j, tokens); the last j masks nothing
    tokens = sentence.with_masks(is_j)
    # `single` has word j masked. In `double`, each token has its own word masked as well.
    single = encoder(tokens, layer=0)  # (j * tokens, width)
    double = encoder(sentence.with_masks(is_j | (word_of >= 0)), layer=0)
    words = torch.from_numpy(word_of).to(single.device)
    group = max(1, SCORES_AT_ONCE // (is_j.size * len(word_of)))
    for block in list(encoder.layers)[: sentence.layer]:
        assert isinstance(block, Block)
        known, followed = block.query_key_value(single), block.query_key_value(double)
        parts = [
            qkv.view(*is_j.shape, 3, block.heads, -1).permute(2, 3, 0, 1, 4).split(group, dim=1)
            for qkv in (known, followed)
        ]
        mixed = torch.cat([_attend(a, b, words) for a, b in zip(*parts, strict=True)])
        single = block.finish(single, block.attend(known, tokens, tokens.slots))
        double = block.finish(double, mixed.permute(1, 2, 0, 3).reshape(double.shape))
    single, double = (states.view(*is_j.shape, -1).float().cpu() for states in (single, double))
    alone = single[word_of, np.arange(len(word_of))]
    j, token = (~is_j[:-1] & (word_of > 0)).nonzero()
    return alone, sentence.by_word(double[j, token] - alone[token], token, j)


def _attend(known: Tensor, followed: Tensor, word_of: Tensor) -> Tensor:
    """(3, heads, j, t, size) twice -> (heads, j, t, size): token t, of word i, looks at each s."""
    (_, K, V), (q, K_pair, V_pair) = known, followed
    in_i = word_of[:, None] == word_of  # (t, s)
    in_j = (
        word_of == torch.arange(q.shape[1], device=q.device)[:, None, None]
    ) & ~in_i  # (j, t, s)

    def by_i(a: Tensor, b: Tensor) -> Tensor:
        """A product with the copy that masks token t's own word: b is (heads, t, ...)."""
        return (a.transpose(1, 2) @ b).transpose(1, 2)

    scores = q @ (K - K[:, -1:]).mT + by_i(q, K[:, word_of].mT)  # (heads, j, t, s)
    scores = torch.where(in_j, by_i(q, K_pair[:, word_of].mT), scores)
    scores = torch.where(in_i, q @ K_pair.mT, scores)
    weights = (scores * q.shape[-1] ** -0.5).softmax(dim=-1)
    others = weights * ~(in_i | in_j)
    return (
        others @ (V - V[:, -1:])
        + by_i(others, V[:, word_of])
        + (weights * in_i) @ V_pair
        + by_i(weights * in_j, V_pair[:, word_of])
    )
