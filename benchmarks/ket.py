"""KET on MELD against the dense form, and the memory of an epoch on DailyDialog."""

import math
from dataclasses import replace

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks import plain_ket
from benchmarks.measuring import DEVICE, apart, epoch_of, peak_gb, ratios, seconds, wait
from msa_lib.data.datasets import load_dataset
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.ket.variants import VARIANTS
from msa_lib.training.batching import shuffled_batches

VARIANT = VARIANTS["ket"]
TURN_LENGTH = 30
DENSE_STEPS = 3  # all have one shape, so these are scaled to an epoch


def dense_times(task):
    model, size = task.seeded_model(VARIANT, 0), VARIANT.recipe.batch_size
    model.words.sparse = False
    graph = [table.to(DEVICE) for table in plain_ket.dense_graph(model.knowledge)]
    windows = plain_ket.padded_windows(
        task.train, task.vocabulary, VARIANT.settings.context, TURN_LENGTH
    ).to(DEVICE)
    labels = torch.from_numpy(task.batcher(VARIANT).labels).to(DEVICE)
    optimiser = torch.optim.Adam(model.to(DEVICE).parameters(), fused=True)

    def step(rows):
        F.cross_entropy(plain_ket.logits(model, graph, windows[rows]), labels[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()

    @torch.no_grad()
    def predict(rows):
        plain_ket.logits(model.eval(), graph, windows[rows]).cpu()

    batches = shuffled_batches(len(labels), size, np.random.default_rng(0))
    scale = math.ceil(len(labels) / size) / DENSE_STEPS
    with DEVICE:
        step(batches[DENSE_STEPS])  # warm up
        return [
            scale * seconds(lambda f=f: list(map(f, batches[:DENSE_STEPS])))
            for f in (step, predict)
        ]


def task_on(name):
    splits = load_dataset(name)
    return DialogueTask(splits.train, splits.validation, load_knowledge(name, splits.train))


def whole_epoch(name):
    def work():
        task = task_on(name)
        epoch, finished = epoch_of(task, VARIANT)
        epoch()
        task.validate(finished())

    return seconds(work), peak_gb()


def rows():
    task = task_on("meld")
    epoch, finished = epoch_of(task, VARIANT)
    training, predicting = (
        seconds(epoch),
        seconds(lambda: task.predict(finished(), replace(task.train))),
    )
    dense = dense_times(task)
    yield from ratios("`ket`: an epoch of `meld`", training, plain=dense[0])
    yield from ratios("`ket`: predicting it", predicting, plain=dense[1])
    yield wait(
        "Loading `dailydialog`, an epoch of `ket`, validation", apart(whole_epoch, "dailydialog")
    )
