"""Dependency trees: chains, decoding them from scores, and what the models read from them."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import dijkstra

from msa_lib.data.english import Dependencies

_PARSER_RELATIONS = """acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp
compound conj csubj csubjpass dative dep det dobj expl intj mark meta neg nmod npadvmod nsubj
nsubjpass nummod oprd parataxis pcomp pobj poss preconj predet prep prt punct quantmod
relcl xcomp"""
RELATIONS = ("not connected", "aspect", "2", "3", "4", *_PARSER_RELATIONS.split())
_RELATION_IDS = {name: index for index, name in enumerate(RELATIONS)}


def left_chain(n: int) -> Dependencies:
    """Each word's head is the word before it."""
    return Dependencies(list(range(-1, n - 1)))


def right_chain(n: int) -> Dependencies:
    return Dependencies([*range(1, n), -1])


def decode(impact: np.ndarray) -> Dependencies:
    """Chu-Liu/Edmonds. `impact[i, 0]` scores i as a root; `impact[i, 1 + j]`, j as its head."""
    scores = np.vstack([np.zeros(len(impact) + 1), impact])
    return Dependencies((_best_heads(scores)[1:] - 1).tolist())


def _best_heads(scores: np.ndarray) -> np.ndarray:
    """(nodes, heads) -> (nodes,), rooted at node 0. networkx is too slow to call repeatedly."""
    np.fill_diagonal(scores, -np.inf)
    heads = scores.argmax(axis=1)
    heads[0] = 0
    far_up = heads
    for _ in range(len(heads).bit_length()):
        far_up = far_up[far_up]  # ends at the root, or inside a cycle
    if not far_up.any():
        return heads
    cycle = [far_up.max()]
    while heads[cycle[-1]] != cycle[0]:
        cycle.append(heads[cycle[-1]])
    # Shrink the cycle to one last node. An arc into it costs the arc that it would replace.
    rest = np.setdiff1d(np.arange(len(heads)), cycle)
    gains = scores[np.ix_(cycle, rest)] - scores[cycle, heads[cycle], None]
    out_of = scores[np.ix_(rest, cycle)]
    shrunk = np.pad(scores[np.ix_(rest, rest)], (0, 1))
    shrunk[-1, :-1], shrunk[:-1, -1] = gains.max(axis=0), out_of.max(axis=1)
    *chosen, entry = _best_heads(shrunk)
    for node, head, row in zip(rest, chosen, out_of, strict=True):
        heads[node] = rest[head] if head < len(rest) else cycle[row.argmax()]
    heads[cycle[gains[:, entry].argmax()]] = rest[entry]
    return heads


def edges(tree: Dependencies) -> tuple[np.ndarray, np.ndarray]:
    """The words that have a head, and their heads."""
    heads = np.array(tree.heads)
    return np.flatnonzero(heads >= 0), heads[heads >= 0]


def distance_to(tree: Dependencies, is_aspect: np.ndarray) -> np.ndarray:
    """(n,) edges from each word to the nearest aspect word; infinite where there is no path."""
    n, links = len(tree.heads), edges(tree)
    graph = csr_matrix((np.ones(len(links[0])), links), shape=(n, n))
    return dijkstra(graph, directed=False, indices=np.flatnonzero(is_aspect), min_only=True)


def or_half_length(distance: np.ndarray) -> np.ndarray:
    """PWCN's rule: a word with no path to the aspect is half the sentence away."""
    return np.where(np.isfinite(distance), distance, len(distance) / 2)


def relations_to(tree: Dependencies, is_aspect: np.ndarray, distance: np.ndarray) -> np.ndarray:
    """(n,) RGAT's labels: a neighbour's relation, the hops up to 4, or "not connected"."""
    names = [{0: "aspect", 2: "2", 3: "3", 4: "4"}.get(d, "not connected") for d in distance]
    for word, head in zip(*edges(tree), strict=True):
        if is_aspect[word] != is_aspect[head]:
            # Induced trees have no labels: their edges all get the parser's catch-all, "dep".
            name = tree.relations[word] if tree.relations else "dep"
            names[head if is_aspect[word] else word] = name if name in _RELATION_IDS else "dep"
    return np.array([_RELATION_IDS[name] for name in names])
