"""Fitting a grid in several processes of this machine, which share its cache."""

import multiprocessing
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

import torch

from msa_lib import progress
from msa_lib.errors import TrainingError
from msa_lib.training.grid import Job, fit_one
from msa_lib.training.task import Task

_task: Task  # in a worker


def devices_for(count: int, device: torch.device, gpus: int) -> list[torch.device]:
    """Unless one GPU is named, the workers take them in turn."""
    if device.type == "cuda" and device.index is None:
        return [torch.device("cuda", k % gpus) for k in range(count)]
    return [device] * count


class LocalWorkers:
    hardware = None  # this machine's

    def __init__(self, count: int, device: torch.device) -> None:
        self.count, self.device = count, device

    def fit(self, task: Task, jobs: Sequence[Job]) -> list[Path]:
        folders = [job.folder(task, self.device) for job in jobs]
        waiting = [job for job, at in zip(jobs, folders, strict=True) if not job.is_done_in(at)]
        if waiting:
            self._fit(task, waiting, min(self.count, len(waiting)))
        return folders

    def _fit(self, task: Task, jobs: Sequence[Job], count: int) -> None:
        context = multiprocessing.get_context("spawn")  # CUDA and OpenMP do not survive a fork
        devices = context.SimpleQueue()
        for device in devices_for(count, self.device, torch.cuda.device_count()):
            devices.put(device)
        threads = max(torch.get_num_threads() // count, 1)
        pool = ProcessPoolExecutor(count, context, _start, (task, devices, threads))
        try:
            with progress.progress_bar("fits", len(jobs)) as bar:
                for future in as_completed([pool.submit(_fit, job) for job in jobs]):
                    future.result()
                    bar.update()
        except BrokenProcessPool as error:
            raise TrainingError(
                "A worker died, perhaps for want of memory. Finished fits are kept: run again, "
                "with fewer `workers`."
            ) from error
        finally:
            pool.shutdown(cancel_futures=True)


def _start(task: Task, devices: Any, threads: int) -> None:
    global _task
    _task, task.device = task, devices.get()
    torch.set_num_threads(threads)
    progress.hide()
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _fit(job: Job) -> None:
    fit_one(_task, job.name, job.variant, job.seed, _task.device, job.hindsight)
