"""An epoch of KET on MELD against the dense form: `python -m benchmarks.ket`.

With `memory`, it gives the peak of an epoch on DailyDialog, loading and validation included.
"""

import math
import resource
import sys

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks import plain_ket
from benchmarks.rntn import seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.evaluation.records import hardware
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.ket.variants import VARIANTS
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.loop import Trainer

VARIANT = VARIANTS["ket"]
TURN_LENGTH = 30
DENSE_STEPS = 3  # all have one shape, so these are scaled to an epoch


def our_epoch(task):
    trainer = Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, torch.device("cpu"))
    batcher = task.batcher(VARIANT)
    elapsed = seconds(lambda: trainer.train_epoch(batcher, 0, 0))
    task.validate(trainer.scored)
    return elapsed


def dense_epoch(task):
    model, size = task.seeded_model(VARIANT, 0), VARIANT.recipe.batch_size
    model.words.sparse, graph = False, plain_ket.dense_graph(model.knowledge)
    windows = plain_ket.padded_windows(
        task.train, task.vocabulary, VARIANT.settings.context, TURN_LENGTH
    )
    labels = torch.from_numpy(task.batcher(VARIANT).labels)
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def step(rows):
        F.cross_entropy(plain_ket.logits(model, graph, windows[rows]), labels[rows]).backward()
        optimiser.step()
        optimiser.zero_grad()

    batches = shuffled_batches(len(labels), size, np.random.default_rng(0))
    step(batches[DENSE_STEPS])  # warm up
    elapsed = seconds(lambda: [step(rows) for rows in batches[:DENSE_STEPS]])
    return elapsed * math.ceil(len(labels) / size) / DENSE_STEPS


def task_on(name):
    splits = load_dataset(name)
    return DialogueTask(splits.train, splits.validation, load_knowledge(name, splits.train))


if __name__ == "__main__":
    print(hardware(), "torch", torch.__version__)
    if sys.argv[1:] == ["memory"]:
        our_epoch(task_on("dailydialog"))
        print(f"DailyDialog: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")
    else:
        task = task_on("meld")
        ours, dense = our_epoch(task), dense_epoch(task)
        print(f"an epoch on MELD: {ours:.1f} s; dense: {dense:.0f} s; {dense / ours:.0f}x")
