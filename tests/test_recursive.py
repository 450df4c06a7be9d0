import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import plain_trees
from msa_lib.data.treebank import parse_trees
from msa_lib.data.vocabulary import Vocabulary
from msa_lib.models.rntn.levels import TreeBatcher
from msa_lib.models.rntn.recursive import MVRNN, RNN, RNTN, RecursiveSettings, VecAvg
from msa_lib.papers.rntn.task import node_probabilities
from tests.helpers import bracketed, trees

NETWORKS = [VecAvg, RNN, MVRNN, RNTN]


class EquationOnly(RNTN):
    """Overriding `compose` turns the fast path off."""

    def compose(self, b, c):
        return super().compose(b, c)


def setup(network, texts, **settings):
    forest = parse_trees(texts)
    vocabulary = Vocabulary.of(forest.words)
    torch.manual_seed(0)
    model = network(len(vocabulary), RecursiveSettings(**{"d": 3} | settings)).double()
    for parameter in model.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    return model, TreeBatcher(forest, vocabulary)


def gradients(loss, model):
    found = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return [gradient.to_dense() for gradient in found]


@pytest.mark.parametrize("network", NETWORKS)
@given(st.lists(trees, min_size=1, max_size=4), st.integers(1, 4), st.booleans())
def test_loss_and_gradients_equal_the_tree_by_tree_reference(network, written, d, tanh):
    model, batcher = setup(network, map(bracketed, written), d=d, tanh=tanh)
    chosen = np.arange(len(written))[::-1]
    fast = model.loss(batcher.batch(chosen))
    plain = plain_trees.batch_loss(
        model, plain_trees.nested(batcher.forest), torch.from_numpy(batcher.word_ids)
    )
    torch.testing.assert_close(fast, plain)
    torch.testing.assert_close(gradients(fast, model), gradients(plain, model))


@pytest.mark.parametrize("dtype", [torch.float64, torch.float32])
def test_the_fast_path_equals_the_equation_that_the_chapter_shows(task, dtype):
    batch = task.train.batch(np.arange(27))
    (fast, _), (readable, _) = (setup(n, ["(2 w)"], d=30) for n in (RNTN, EquationOnly))
    batch = batch._replace(words=batch.words % 2)
    for model in (fast, readable):
        model.to(dtype).V.data /= 10  # or tanh saturates, and hides any error
    torch.testing.assert_close(fast(batch), readable(batch))
    torch.testing.assert_close(
        gradients(fast.loss(batch), fast), gradients(readable.loss(batch), readable)
    )


def test_a_readers_own_equation_is_the_one_that_runs():
    class Maximum(RNTN):
        def compose(self, b, c):
            return torch.maximum(b, c)

    model, batcher = setup(Maximum, ["[a [b c]]"])
    expected = model.classifier(model.words.weight[1:].amax(dim=0))
    torch.testing.assert_close(model(batcher.batch(np.array([0])))[-1], expected)


def test_a_zero_tensor_gives_the_rnn():
    (rntn, batcher), (rnn, _) = (setup(n, ["[[a b] [c [d e]]]"]) for n in (RNTN, RNN))
    rnn.load_state_dict({k: v for k, v in rntn.state_dict().items() if k != "V"})
    torch.nn.init.zeros_(rntn.V)
    batch = batcher.batch(np.array([0]))
    torch.testing.assert_close(rntn(batch), rnn(batch))


def test_length_power_weights_each_node_by_its_words():
    model, batcher = setup(RNN, ["(1 (2 a) (3 (4 b) (0 c)))"], length_power=2)
    losses = -np.log(node_probabilities(model, batcher)[range(5), [2, 4, 0, 3, 1]])
    assert model.loss(batcher.batch(np.array([0]))).item() == pytest.approx(
        losses @ [1, 1, 1, 4, 9]
    )


@pytest.mark.parametrize("network", NETWORKS)
def test_predictions_are_in_the_forests_order_whatever_the_batch(network, monkeypatch):
    model, batcher = setup(network, ["[[a b] c]", "[d]", "[b [a [c d]]]", "[a b]"])
    ids = torch.from_numpy(batcher.word_ids)
    plain = [plain_trees.tree_logits(model, t, ids)[0] for t in plain_trees.nested(batcher.forest)]
    for nodes in (1, 6, 1000):
        monkeypatch.setattr("msa_lib.papers.rntn.task.NODES_PER_BATCH", nodes)
        expected = torch.cat(plain).softmax(dim=1).detach()
        np.testing.assert_allclose(node_probabilities(model, batcher), expected, atol=1e-6)


@pytest.mark.parametrize("network", NETWORKS)
def test_a_very_deep_tree_trains_every_parameter(network):
    model, batcher = setup(network, ["(2 (2 w) " * 3000 + "(3 end)" + ")" * 3000])
    for gradient in gradients(model.loss(batcher.batch(np.array([0]))), model):
        assert gradient.isfinite().all()
        assert gradient.abs().sum() > 0
