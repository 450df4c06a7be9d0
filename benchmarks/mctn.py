"""An epoch of trimodal MCTN against the padded, step-by-step form: `python -m benchmarks.mctn`."""

import statistics

import numpy as np
import torch
import torch.nn.functional as F

from benchmarks import plain_mctn
from benchmarks.rntn import seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.data.multimodal.utterances import joined
from msa_lib.evaluation.records import hardware
from msa_lib.models.mctn.mctn import MCTN
from msa_lib.papers.mctn.task import StreamTask
from msa_lib.papers.mctn.variants import VARIANTS
from msa_lib.training.loop import Trainer

VARIANT = VARIANTS["mctn"]
WIDTH, STEPS = 300, 20


def our_epoch(task):
    trainer = Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, torch.device("cpu"))
    batcher = task.batcher(VARIANT)
    return lambda: trainer.train_epoch(batcher, 0, 0)


def plain_epoch(task):
    model = MCTN(dict.fromkeys("tav", WIDTH), 1, VARIANT.settings)
    batch, scaled = (
        task.batcher(VARIANT).batch(np.arange(len(task.train))),
        task.seeded_model(VARIANT, 0),
    )
    streams = {m: scaled.stream(batch, m).x for m in "tav"}
    streams = {
        m: F.pad(x, (0, WIDTH - x.shape[2], 0, STEPS - x.shape[1])) for m, x in streams.items()
    }
    optimiser = torch.optim.Adam(model.parameters(), fused=True)

    def epoch():
        for rows in torch.randperm(len(batch.labels)).split(VARIANT.recipe.batch_size):
            chosen = {m: (x[rows], None) for m, x in streams.items()}
            plain_mctn.loss(model, chosen, batch.labels[rows]).backward()
            optimiser.step()
            optimiser.zero_grad()

    return epoch


if __name__ == "__main__":
    print(hardware(), "torch", torch.__version__)
    for name, repeats in (("mosi-poria", 1), ("mosi-aligned-small", 5)):
        splits = load_dataset(name)
        train = splits.train if repeats == 1 else joined(list(splits.by_name().values()) * repeats)
        task = StreamTask(train, splits.validation)
        epochs = our_epoch(task), plain_epoch(task)
        rounds = [[seconds(epoch) for epoch in epochs] for _ in range(4)][1:]
        ours, plain = map(statistics.median, zip(*rounds, strict=True))
        print(f"{name} x{repeats}: {ours:.2f} s; plain: {plain:.2f} s; {plain / ours:.1f}x")
