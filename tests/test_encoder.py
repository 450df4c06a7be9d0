import copy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from msa_lib.data import pretrained
from msa_lib.data.pretrained import Pieces, TextCoder, window
from msa_lib.errors import DataError
from msa_lib.models.encoder import BertEncoder, PaddedEncoder, Tokens, wrap
from tests.tiny_encoder import make_encoder

TEXTS = [np.array([0, 9, 50, 7, 300, 2]), np.array([0, 11, 2]), np.array([0, 5, 6, 2])]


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
    with pytest.raises(DataError, match="Cannot load the model"):
        TextCoder.of(str(tmp_path))
