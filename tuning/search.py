"""Running a search on validation. A trial goes into the log as it ends, and is not run again."""

import json
from multiprocessing import get_context

import numpy as np
import torch

from msa_lib.errors import TrainingError
from msa_lib.files import replacing
from msa_lib.training.loop import Trainer


def _mean(found):
    return {name: round(float(np.mean([f[name] for f in found])), 4) for name in found[0]}


def at_best_epoch(*histories):
    return _mean([history.best | {"epoch": history.best_epoch} for history in histories])


def validation_metrics(task, variant, device, seeds=1):
    """The mean over seeds at each one's best epoch, or None if a seed diverged."""
    if variant.recipe is None:
        return _mean([task.validate(task.solve(variant))])
    histories = []
    for seed in range(seeds):
        lesson = task.lesson(variant, seed)
        trainer = Trainer(lesson.network, variant.recipe, device)
        try:
            histories.append(trainer.fit(lesson.examples, lesson.validate, seed))
        except TrainingError:
            return None
    return at_best_epoch(*histories)


def search(log_file, searches, run, workers, *names):
    """`searches` has a maker and its options for each model; `run` adds "validation" to a trial.

    With `names`, only those models are searched.
    """
    workers = int(workers)
    log = json.loads(log_file.read_text()) if log_file.exists() else []
    done = [(trial["model"], trial["options"]) for trial in log]
    waiting = [
        {"model": name, "options": options}
        for name, (_, trials) in searches.items()
        for options in trials
        if (name, options) not in done and (name in names or not names)
    ]
    threads = max(torch.get_num_threads() // workers, 1)
    with get_context("spawn").Pool(workers, torch.set_num_threads, [threads]) as pool:
        for trial in pool.imap_unordered(run, waiting):
            log.append(trial)
            print(trial, flush=True)
            with replacing(log_file) as file:
                file.write_text("[\n" + ",\n".join(map(json.dumps, log)) + "\n]\n")
