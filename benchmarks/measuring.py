"""Clocks, memory, and the rows that a benchmark yields."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import torch

from msa_lib.training.device import choose_device
from msa_lib.training.loop import Trainer

DEVICE = choose_device(os.environ.get("BENCH_DEVICE", "cpu"))
ON_CPU = DEVICE.type == "cpu"
ROOT = Path(__file__).parent.parent

# A child's peak starts at its parent's size, so a command is started by this small one.
_LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=sys.stderr).pid, 0)
print(time.perf_counter() - started, usage.ru_maxrss / 1e6)
sys.exit(bool(status))
"""


def seconds(work):
    started = time.perf_counter()
    work()
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter() - started


def best(work, rounds=3):
    """For short work, whose first round also warms up."""
    return min(seconds(work) for _ in range(rounds))


def peak_gb():
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1e6


def apart(function, *arguments):
    """Call it in a new process, whose peak memory is then its own."""
    context = get_context("forkserver")
    context.set_forkserver_preload([function.__module__])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(function, *arguments).result()


def command(name, *arguments):
    """The seconds, and the peak GB of the largest process, of a program in this environment."""
    program = Path(sys.executable).with_name(name)
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, program, *map(str, arguments)],
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stderr[-3000:])
    return tuple(map(float, done.stdout.split()))


def epoch_of(task, variant):
    """Our training epoch as a function, and a function that gives the model."""
    lesson = task.lesson(variant, 0)
    trainer = Trainer(lesson.network, variant.recipe, DEVICE)
    return lambda: trainer.train_epoch(lesson.examples, 0, 0), lambda: lesson.finish(trainer.model)


def ratios(work, ours, **rivals):
    """Rows of the table of rivals. A rival is its seconds, or the reason that it has none."""
    for name, theirs in rivals.items():
        ratio = "" if isinstance(theirs, str) else theirs / ours
        yield (
            "rivals",
            {"Work": work, "Ours, s": ours, "Rival": name, "Its s": theirs, "Ratio": ratio},
        )


def wait(work, *measured):
    """A row of the table of waits, from (seconds, GB) at the usual size, and at ten times that."""
    names = "s", "GB", "s at 10x", "GB at 10x"
    return "waits", {"Work": work, **dict(zip(names, sum(measured, ()), strict=False))}
