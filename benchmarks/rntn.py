"""RNTN on SST against tree-by-tree torch, side by side: `python -m benchmarks.rntn [DEVICE]`."""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import torch

from benchmarks import plain_trees
from msa_lib.data.datasets import load_dataset
from msa_lib.evaluation.records import hardware
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.papers.rntn.variants import VARIANTS
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.device import choose_device, to_device
from msa_lib.training.loop import Trainer

ROUNDS = 3
VARIANT = VARIANTS["rntn"]


def seconds(work):
    started = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def agreement(task, trees, word_ids, device):
    """The largest relative difference in the loss or any gradient, on one batch, dropout off."""
    model = task.seeded_model(VARIANT, 0).to(device).eval()
    with torch.no_grad():
        model.words.weight.normal_(std=0.3)  # large enough for the tensor to matter
    size = VARIANT.recipe.batch_size
    fast = model.loss(to_device(task.train.batch(np.arange(size)), device))
    plain = plain_trees.batch_loss(model, trees[:size], word_ids)
    ours, theirs = (
        [loss.detach(), *torch.autograd.grad(loss, model.parameters())] for loss in (fast, plain)
    )
    pairs = [(a.to_dense(), b.to_dense()) for a, b in zip(ours, theirs, strict=True)]
    return max(float((a - b).norm() / b.norm()) for a, b in pairs)


def epochs(task, trees, word_ids, device):
    """Both use the same optimiser, so the difference is the forward and backward pass alone."""
    fast, plain = (Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, device) for _ in range(2))

    def plain_epoch(epoch):
        rng = np.random.default_rng(epoch)
        for batch in shuffled_batches(len(trees), VARIANT.recipe.batch_size, rng):
            plain_trees.batch_loss(plain.model, [trees[i] for i in batch], word_ids).backward()
            plain.optimiser.step()
            plain.optimiser.zero_grad()

    fast.train_epoch(task.train, 0, 0)  # warm up
    for epoch in range(1, 2 if device.type == "cuda" else ROUNDS + 1):
        ours = statistics.median(
            seconds(lambda e=epoch: fast.train_epoch(task.train, 0, e)) for _ in range(3)
        )
        theirs = seconds(lambda e=epoch: plain_epoch(e))
        print(f"epoch: {ours:.2f} s; tree by tree {theirs:.1f} s; {theirs / ours:.1f}x", flush=True)


def command(name, *arguments):
    """Wall time and the peak memory of the largest process, with no cached fit."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"MSA_CACHE_DIR": scratch}
        started = time.perf_counter()
        child = subprocess.Popen(
            arguments,
            cwd=scratch,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        _, status, usage = os.wait4(child.pid, 0)
        elapsed = time.perf_counter() - started
    if status:
        raise SystemExit(f"{name} failed")
    # A child starts with its parent's peak, so only one that goes past it has been measured.
    peak = (
        usage.ru_maxrss / 2**20
        if usage.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        else None
    )
    print(f"{name}: {elapsed:.2f} s" + (f"; peak {peak:.2f} GB" if peak else ""), flush=True)


def main():
    device = choose_device(sys.argv[1] if len(sys.argv) > 1 else "cpu")
    on_cuda = device.type == "cuda"
    print(
        hardware(torch.cuda.get_device_name(device) if on_cuda else None),
        "torch",
        torch.__version__,
    )
    if not on_cuda:
        msa = str(Path(sys.executable).with_name("msa"))
        command("import msa_lib", sys.executable, "-c", "import msa_lib")
        command("msa --help", msa, "--help")
        command(
            "msa run rntn, RNTN only",
            msa,
            "run",
            "rntn",
            "-p",
            "models",
            "rntn",
            "-p",
            "device",
            "cpu",
        )
        command("msa run rntn, all seven", msa, "run", "rntn", "-p", "device", "cpu")

    splits = load_dataset("sst")
    task = TreeTask(splits.train, splits.validation)
    trees, word_ids = (
        plain_trees.nested(splits.train),
        torch.from_numpy(task.train.word_ids).to(device),
    )
    print(f"largest relative difference: {agreement(task, trees, word_ids, device):.1e}")
    epochs(task, trees, word_ids, device)

    trainer = Trainer(task.seeded_model(VARIANT, 0), VARIANT.recipe, device)
    history = trainer.fit(task.train, task.validate)
    print(f"one fit: {history.seconds:.1f} s, {len(history.epochs)} epochs")
    for copies in (1, 10):
        forest = splits.train.take(np.tile(np.arange(len(splits.train)), copies))
        elapsed = seconds(lambda f=forest: task.predict(trainer.model, f))
        print(f"predicting {len(forest):,} parsed trees: {len(forest) / elapsed:,.0f} a second")


if __name__ == "__main__":
    main()
