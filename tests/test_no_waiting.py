"""A training step never asks the device for a value. The meta device has none to give."""

import numpy as np
import pytest
import torch

from msa_lib.training import optimiser
from msa_lib.training.device import to_device
from msa_lib.training.loop import Trainer
from tests.helpers import CPU, assert_same_weights
from tests.networks import NETWORKS, task_and_variant

META = torch.device("meta")


@pytest.mark.parametrize("name", NETWORKS)
def test_a_loss_and_its_gradients_need_only_shapes(name, tiny_encoder):
    task, variant = task_and_variant(name, tiny_encoder, CPU)
    lesson = task.lesson(variant.with_recipe(epochs=1), 0)
    network, batch = lesson.network.to(META).train(), lesson.examples.batch(np.arange(3))
    for module in network.modules():
        if isinstance(module, torch.nn.Embedding):
            module.sparse = False  # the meta device has no sparse gradients
    network.loss(to_device(batch, META)).backward()
    assert any(weight.grad is not None and weight.grad.is_meta for weight in network.parameters())


@pytest.mark.parametrize("name", ["rntn", "rntn-adagrad"])
def test_a_gpus_way_with_sparse_rows_takes_the_cpus_steps(name, monkeypatch):
    task, variant = task_and_variant(name, None, CPU)

    def trained():
        trainer = Trainer(task.seeded_model(variant, 0), variant.recipe, CPU)
        trainer.train_epoch(task.train, 0, 0)
        return trainer.model

    expected = trained()
    monkeypatch.setattr(optimiser, "_distinct_rows", optimiser._repeated_rows)
    assert_same_weights(trained(), expected, atol=1e-5, rtol=0)
