import copy
from itertools import product

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain_encoder
from msa_lib.data import pretrained
from msa_lib.data.pretrained import Pieces, TextCoder, window
from msa_lib.errors import DataError
from msa_lib.models.absa import graphs, masking
from msa_lib.models.encoder import BertEncoder, PaddedEncoder, Tokens, wrap
from msa_lib.papers.absa import induction
from msa_lib.papers.absa.induction import Inducer
from tests.tiny_encoder import make_encoder

TEXTS = [np.array([0, 9, 50, 7, 300, 2]), np.array([0, 11, 2]), np.array([0, 5, 6, 2])]
WORDS = ["The", "croissants", "were", "n't", "lovely", "!", "!"]


@pytest.mark.parametrize("training", [False, True])
@pytest.mark.parametrize(
    ("model_type", "path"),
    [
        ("roberta", BertEncoder),
        ("xlm-roberta", BertEncoder),
        ("bert", BertEncoder),
        ("electra", PaddedEncoder),
    ],
)
def test_states_and_gradients_equal_transformers_on_each_text_alone(
    tmp_path, model_type, path, training
):
    network = pretrained.load_network(str(make_encoder(tmp_path, model_type)))
    copied = copy.deepcopy(network)
    encoder = wrap(copied).train(training and path is BertEncoder)
    assert type(encoder) is path
    for module in encoder.modules():
        if isinstance(module, torch.nn.Dropout):
            module.p = 0
    outputs = [network(torch.from_numpy(text)[None], output_hidden_states=True) for text in TEXTS]
    at = torch.tensor([12, 1, 7, 1])
    for layer in range(4):
        expected = torch.cat([output.hidden_states[layer][0] for output in outputs])
        torch.testing.assert_close(encoder(Tokens.of(TEXTS), layer), expected, atol=1e-4, rtol=0)
        torch.testing.assert_close(
            encoder(Tokens.of(TEXTS), layer, at), expected[at], atol=1e-4, rtol=0
        )
    encoder(Tokens.of(TEXTS), at=at)[:, 0].sum().backward()
    expected[at, 0].sum().backward()
    table = encoder.words if path is BertEncoder else copied.get_input_embeddings()
    plain = network.get_input_embeddings().weight.grad
    torch.testing.assert_close(table.weight.grad.to_dense(), plain, atol=1e-4, rtol=1e-3)


@given(st.integers(3, 40), st.integers(5, 20), st.data())
def test_a_window_keeps_its_aspect_and_both_end_tokens(count, limit, data):
    first = data.draw(st.integers(1, count - 2))
    last = data.draw(st.integers(first, min(count - 2, first + limit - 3)))
    ids = np.arange(count)
    cut = window(Pieces(ids, np.stack([ids, ids], 1)), (ids >= first) & (ids <= last), limit).ids
    assert len(cut) == min(count, limit)
    assert {0, *range(first, last + 1), count - 1} <= set(cut)
    assert (np.diff(cut[1:-1]) == 1).all()


def test_a_special_tokens_name_in_a_text_is_just_text(tiny_encoder):
    coder = TextCoder.of(tiny_encoder)
    assert coder.mask_id not in coder.pieces(["a <mask> b"])[0].ids


def test_a_folder_that_is_no_encoder_is_an_error(tmp_path):
    with pytest.raises(DataError, match="Cannot load the encoder"):
        TextCoder.of(str(tmp_path))


def inducer(folder):
    return Inducer(wrap(pretrained.load_network(str(folder))), TextCoder.of(str(folder)))


@pytest.mark.parametrize("batch", [1, 100, 10_000])
def test_impact_equals_the_plain_n_by_n_passes(tiny_encoder, monkeypatch, batch):
    monkeypatch.setattr(masking, "TOKENS_PER_BATCH", batch)
    fast = inducer(tiny_encoder)
    ids, word_of = fast.tokens(WORDS)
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
