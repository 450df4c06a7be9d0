"""Each word's concepts g(t), stored as one list of edges."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from msa_lib.data.vocabulary import Vocabulary


class Graph(NamedTuple):
    offsets: np.ndarray  # (words + 1,) word t's edges are offsets[t] : offsets[t + 1]
    concepts: np.ndarray  # (edges,) word ids
    confidence: np.ndarray  # (edges,) scaled to [0, 1] within each word's edges
    affect: np.ndarray  # (words,)


def build_graph(
    links: Mapping[tuple[str, str], float],
    affect: np.ndarray,
    vocabulary: Vocabulary,
    share: float = 1.0,
    shuffled: bool = False,
) -> Graph:
    """`affect` is for `vocabulary.words`, with NaN where unknown.

    `share` keeps that much of the links, at random. `shuffled` deals the concepts out again: each
    word keeps its number of edges and their confidences, and each concept its number of mentions.
    """
    rng, pairs = np.random.RandomState(0), sorted(links)
    kept = np.sort(rng.permutation(len(pairs))[: round(share * len(pairs))])
    ends = vocabulary.encode(word for index in kept for word in pairs[index]).reshape(-1, 2)
    order = np.argsort(ends.ravel(), kind="stable")  # a link is an edge from each of its ends
    words, concepts = ends.ravel()[order], ends[:, ::-1].ravel()[order]
    strength = np.repeat([links[pairs[index]] for index in kept], 2)[order]
    low, high = np.full(len(vocabulary), np.inf), np.full(len(vocabulary), -np.inf)
    np.minimum.at(low, words, strength)
    np.maximum.at(high, words, strength)
    span = (high - low)[words]
    confidence = np.divide(strength - low[words], span, out=np.ones(len(words)), where=span > 0)
    return Graph(
        offsets=np.searchsorted(words, np.arange(len(vocabulary) + 1)),
        concepts=rng.permutation(concepts) if shuffled else concepts,
        confidence=confidence.astype(np.float32),
        affect=np.nan_to_num([np.nan, *affect], nan=0.5).astype(np.float32),
    )
