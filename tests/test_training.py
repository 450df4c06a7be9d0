import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from msa_lib.errors import SettingError, TrainingError
from msa_lib.training.averaging import MovingAverage
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.device import choose_device, reduced_precision
from msa_lib.training.loop import Trainer
from msa_lib.training.optimiser import Optimiser
from msa_lib.training.recipe import Recipe, ScheduledRecipe
from tests.helpers import CPU, assert_same_weights


class Rows(NamedTuple):
    x: torch.Tensor
    y: torch.Tensor


class Points:
    lengths = None

    def __init__(self, count=22):
        self.x = torch.randn(count, 3, generator=torch.Generator().manual_seed(0))
        self.y = self.x @ torch.tensor([1.0, -2.0, 0.5])

    def __len__(self):
        return len(self.x)

    def batch(self, indices):
        return Rows(self.x[indices], self.y[indices])


class Line(nn.Linear):
    def __init__(self):
        torch.manual_seed(0)
        super().__init__(3, 1)
        self.types = set()

    def loss(self, batch):
        predicted = self(batch.x)[:, 0]
        self.types.add(predicted.dtype)
        return (predicted - batch.y).square().mean()


def fit_line(recipe, model=None, device=CPU):
    trainer, points = Trainer(model or Line(), recipe, device), Points()
    everything = Rows(points.x.to(device), points.y.to(device))
    trainer.fit(points, lambda model: {"score": -model.loss(everything).item()})
    return trainer


@given(st.integers(1, 400), st.integers(1, 9), st.booleans())
def test_batches_hold_every_example_once(count, size, by_length):
    rng = np.random.default_rng(count)
    batches = shuffled_batches(
        count, size, rng, rng.integers(50, size=count) if by_length else None
    )
    assert sorted(np.concatenate(batches)) == list(range(count))
    assert sorted(map(len, batches))[1:] == [size] * ((count - 1) // size)


def test_batches_by_length_need_little_padding():
    rng = np.random.default_rng(0)
    lengths = rng.integers(1, 80, size=5000)
    padded = sum(len(b) * lengths[b].max() for b in shuffled_batches(5000, 32, rng, lengths))
    assert padded < 1.05 * lengths.sum()


@pytest.mark.parametrize(
    ("name", "plain_optimiser"), [("adamw", torch.optim.AdamW), ("adagrad", torch.optim.Adagrad)]
)
def test_the_optimiser_equals_torchs_on_used_rows_and_leaves_the_others(name, plain_optimiser):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Embedding(6, 4, sparse=True), nn.Linear(4, 2))
    plain, start = copy.deepcopy(ours), ours[0].weight.detach().clone()
    plain[0].sparse = False
    optimiser = Optimiser(ours, Recipe(name, 0.1, 0.2, learning_rates={"0": 0.3}, clip=0.5))
    groups = [{"params": plain[0].parameters(), "lr": 0.3}, {"params": plain[1].parameters()}]
    reference = plain_optimiser(groups, lr=0.1, weight_decay=0.2, eps=1e-8)
    for _ in range(5):
        for model in (ours, plain):
            model(torch.tensor([2, 0, 2, 1])).square().sum().backward()
        nn.utils.clip_grad_norm_(plain.parameters(), 0.5)
        for each in (optimiser, reference):
            each.step()
            each.zero_grad()
    assert_same_weights(ours[1], plain[1], atol=1e-5, rtol=0)
    torch.testing.assert_close(ours[0].weight[:3], plain[0].weight[:3])
    assert torch.equal(ours[0].weight[3:], start[3:])


def test_rmsprop_divides_by_the_recent_gradients_size():
    layer, squares = nn.Linear(1, 1, bias=False), 0.0
    optimiser, expected = Optimiser(layer, Recipe("rmsprop", 0.1, clip=None)), layer.weight.item()
    for step, gradient in enumerate([2.0, -1.0, 0.5], start=1):
        layer.weight.grad = torch.tensor([[gradient]])
        optimiser.step()
        squares = 0.9 * squares + 0.1 * gradient**2
        expected -= 0.1 * gradient / (squares / (1 - 0.9**step)) ** 0.5
    assert layer.weight.item() == pytest.approx(expected, abs=1e-6)


def test_a_misspelt_or_impossible_recipe_is_refused():
    with pytest.raises(SettingError, match="'weigh'"):
        Optimiser(Line(), Recipe(learning_rates={"weigh": 0.1}))
    with pytest.raises(SettingError, match="epochs"):
        Recipe(epochs=0)


def test_accumulating_equals_a_larger_batch_even_when_the_last_is_short():
    recipe = Recipe(learning_rate=0.1, batch_size=12, epochs=4, clip=None)
    split = replace(recipe, batch_size=4, accumulate=3)
    assert_same_weights(fit_line(recipe).model, fit_line(split).model, atol=1e-5, rtol=0)


def test_a_scheduled_rate_rises_then_falls_to_zero():
    class Slope(Line):
        def loss(self, batch):
            return self.bias.sum()  # Adam then moves it by exactly the learning rate

    trainer = Trainer(
        Slope(), ScheduledRecipe(learning_rate=1, batch_size=22, epochs=4, warmup=0.25), CPU
    )
    places = [trainer.model.bias.item()]
    trainer.fit(Points(), lambda model: places.append(model.bias.item()) or {"score": len(places)})
    assert -np.diff(places) == pytest.approx([1 / 2, 5 / 6, 3 / 6, 1 / 6], abs=1e-4)


def test_the_average_follows_its_equation():
    model = Line()
    nn.init.zeros_(model.bias)
    average = MovingAverage(model, decay=0.9)
    nn.init.ones_(model.bias)
    average.update(step=1000, steps_since_last=3)
    assert average.model.bias.item() == pytest.approx(1 - 0.9**3)


def test_the_average_is_what_is_scored_and_kept():
    recipe = Recipe(learning_rate=0.05, batch_size=1, epochs=1)
    plain, averaged = fit_line(recipe), fit_line(replace(recipe, average=0.99))
    assert plain.history.best["loss"] == averaged.history.best["loss"]
    assert plain.history.best["score"] > averaged.history.best["score"]  # an average lags
    assert_same_weights(averaged.model, averaged.average.model)


def test_the_best_validation_epoch_is_kept_and_patience_ends_the_fit():
    scores, seen = iter([1, 5, 2, 5, 4, 9]), []

    def validate(model):
        assert not model.training
        seen.append(copy.deepcopy(model))
        return {"score": next(scores)}

    trainer = Trainer(Line(), Recipe(patience=3), CPU)
    history = trainer.fit(Points(), validate)
    assert (len(history.epochs), history.best_epoch) == (5, 2)
    assert_same_weights(trainer.model, seen[1])


@pytest.mark.parametrize("precision", [torch.bfloat16, torch.float16])
def test_mixed_precision_learns_and_only_float16_is_scaled(monkeypatch, precision):
    monkeypatch.setattr("msa_lib.training.loop.reduced_precision", lambda device: precision)
    trainer = fit_line(Recipe(learning_rate=0.05, batch_size=2, patience=20, mixed_precision=True))
    assert trainer.model.types == {precision}
    assert trainer.scaler.is_enabled() == (precision == torch.float16)
    assert trainer.history.best["score"] > -0.01


@pytest.mark.parametrize(
    ("capability", "expected"), [((6, 0), None), ((7, 5), torch.float16), ((8, 0), torch.bfloat16)]
)
def test_a_cards_generation_decides_its_precision(monkeypatch, capability, expected):
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda device: capability)
    assert reduced_precision(torch.device("cuda")) == expected


def test_a_cpu_without_native_bf16_stays_in_float32(monkeypatch):
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    assert fit_line(Recipe(epochs=1, mixed_precision=True)).model.types == {torch.float32}


@pytest.mark.parametrize("name", ["gpu", "cuda:99", "cuda:-1", ""])
def test_a_device_that_is_not_there_is_an_error(name):
    with pytest.raises(SettingError, match="auto"):
        choose_device(name)


def test_a_nan_loss_stops_with_advice():
    model = Line()
    nn.init.constant_(model.bias, float("nan"))
    with pytest.raises(TrainingError, match=r"loss in epoch 1 is nan.*learning rates"):
        fit_line(Recipe(), model)


class Greedy(Line):
    def loss(self, batch):
        return torch.empty(2**50, device=batch.x.device).sum()


def test_exhausted_memory_stops_with_advice():
    with pytest.raises(TrainingError, match=r"Out of memory.*accumulate"):
        fit_line(Recipe(), Greedy())
