from dataclasses import replace
from itertools import product

import networkx as nx
import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain_encoder
from msa_lib.data import pretrained
from msa_lib.data.pretrained import TextCoder
from msa_lib.errors import DataError
from msa_lib.models.absa import graphs, masking, screening
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa import induction
from msa_lib.papers.absa.induction import Inducer
from tests.tiny_encoder import make_encoder

WORDS = ["The", "croissants", "were", "n't", "lovely", "!", "!"]


def inducer(folder):
    return Inducer(wrap(pretrained.load_network(str(folder))), TextCoder.of(str(folder)))


@pytest.mark.parametrize("batch", [1, 100, 10_000])
def test_impact_equals_the_plain_n_by_n_passes(tiny_encoder, monkeypatch, batch):
    monkeypatch.setattr(masking, "TOKENS_PER_BATCH", batch)
    fast = inducer(tiny_encoder)
    ids, word_of = fast.sentence(WORDS).ids, fast.sentence(WORDS).word_of
    spans = fast.coder.pieces([" ".join(WORDS)])[0].spans
    pieces = np.array([" ".join(WORDS)[a:b] for a, b in spans])
    assert ["".join(pieces[word_of == k]) for k in range(1, 8)] == WORDS
    assert (word_of == 2).sum() > 1
    plain = plain_encoder.impact_matrix(
        pretrained.load_network(tiny_encoder), ids, word_of, fast.mask_id, 2
    )
    np.testing.assert_allclose(fast.impact(WORDS), plain, atol=1e-4)


@given(st.integers(1, 4), st.integers(0, 1000))
def test_decoding_finds_the_best_of_all_trees(n, seed):
    impact = np.random.default_rng(seed).integers(0, 4, (n, n + 1)).astype(float)

    def is_tree(heads):
        ancestors = list(range(n))
        for _ in range(n):
            ancestors = [heads[a] if a >= 0 else a for a in ancestors]
        return set(ancestors) == {-1}

    def total(heads):
        return impact[range(n), np.add(heads, 1)].sum()

    found = graphs.decode(impact).heads
    assert is_tree(found)
    assert total(found) == max(map(total, filter(is_tree, product(range(-1, n), repeat=n))))


def test_induction_that_was_stopped_goes_on_and_other_weights_start_afresh(
    tiny_encoder, tmp_path, monkeypatch
):
    sentences, decoded = [WORDS[:3], WORDS[:4], WORDS[:3], WORDS], []

    def decode(impact):
        decoded.append(len(impact))
        if len(decoded) == 2:
            raise KeyboardInterrupt
        return graphs.decode(impact)

    monkeypatch.setattr(induction, "decode", decode)
    with pytest.raises(KeyboardInterrupt):
        inducer(tiny_encoder).trees(sentences)
    trees = inducer(tiny_encoder).trees(sentences)
    assert decoded == [3, 4, 4, 7]
    assert trees == [graphs.decode(inducer(tiny_encoder).impact(words)) for words in sentences]
    inducer(make_encoder(tmp_path, seed=1)).trees(sentences[:1])
    assert decoded[4:] == [3]
    with pytest.raises(DataError, match="up to 200 words"):
        inducer(tiny_encoder).trees([["a", "b"], ["word"] * 201])
    assert len(decoded) == 5


@given(st.integers(1, 25), st.integers(0, 1000))
def test_decoding_equals_networkx(n, seed):
    impact = np.random.default_rng(seed).random((n, n + 1))
    impact[:, 1:] += impact[:, 1:].T  # near symmetry makes many cycles, as real impacts do
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(
        (j - 1, i, score) for (i, j), score in np.ndenumerate(impact) if j - 1 != i
    )
    heads = {word: head for head, word in nx.maximum_spanning_arborescence(graph).edges}
    assert graphs.decode(impact).heads == [heads[word] for word in range(n)]


@torch.no_grad()
def plain_estimate(sentence, i, j):
    """One pair, with whole copies of the sentence and the additive keys and values written out."""
    word_of = sentence.word_of
    masks = np.stack([word_of == i, word_of == j, word_of == -2, (word_of == i) | (word_of == j)])
    tokens = sentence.with_masks(masks)
    x = sentence.encoder(tokens, layer=0).view(4, len(word_of), -1)
    for block in sentence.encoder.layers[: sentence.layer]:
        qkv = block.query_key_value(x)
        qkv[3, ~masks[3]] = (qkv[0] + qkv[1] - qkv[2])[~masks[3]]
        q, k, v = qkv.view(4, len(word_of), 3, block.heads, -1).permute(2, 0, 3, 1, 4)
        x = block.finish(x, F.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2))
    return (x[3] - x[0])[masks[0]].norm(dim=1).mean().item()


@pytest.mark.parametrize("at_once", [1, 10**9])
def test_estimates_follow_their_equation(tiny_encoder, monkeypatch, at_once):
    monkeypatch.setattr(screening, "SCORES_AT_ONCE", at_once)
    sentence = replace(inducer(tiny_encoder).sentence(WORDS), layer=3)
    plain = [[plain_estimate(sentence, i, j) * (i != j) for j in range(8)] for i in range(1, 8)]
    np.testing.assert_allclose(screening.estimate_impacts(sentence)[1][1:], plain, atol=1e-4)


def test_after_one_layer_the_estimates_are_the_impacts(tiny_encoder):
    sentence = replace(inducer(tiny_encoder).sentence(WORDS), layer=1)
    estimates = screening.estimate_impacts(sentence)[1][1:]
    np.testing.assert_allclose(estimates, masking.impact_matrix(sentence), atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_screening_finds_the_full_tree_if_no_estimate_is_under_half(
    tiny_encoder, monkeypatch, seed
):
    sentence = inducer(tiny_encoder).sentence((WORDS * 3)[seed : seed + 14])
    impact, (alone, _) = masking.impact_matrix(sentence), screening.estimate_impacts(sentence)
    noisy = np.pad(
        impact * np.random.default_rng(seed).uniform(0.51, 1.2, impact.shape), ((1, 0), (0, 0))
    )
    assert graphs.decode(noisy[1:]) != graphs.decode(impact)
    pairs = []

    def counted(sentence, alone, i, j):
        pairs.extend(zip(i, j, strict=True))
        return masking.impact_of_pairs(sentence, alone, i, j)

    monkeypatch.setattr(screening, "estimate_impacts", lambda _: (alone, noisy))
    monkeypatch.setattr(screening, "impact_of_pairs", counted)
    assert screening.screened_tree(sentence) == graphs.decode(impact)
    assert len(set(pairs)) == len(pairs) < 14 * 15 / 2


def test_an_encoder_that_cannot_be_screened_has_every_pair_measured(tmp_path, monkeypatch):
    monkeypatch.setattr(induction, "reduced_precision", lambda device: None)
    folder = str(make_encoder(tmp_path, "electra"))
    fast = Inducer(wrap(pretrained.load_network(folder)), TextCoder.of(folder), fast=True)
    assert fast.tree(WORDS * 2) == graphs.decode(inducer(folder).impact(WORDS * 2))
