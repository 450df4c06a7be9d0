"""Fitting a grid on a Dask cluster, whose workers need share no folder with the client.

A worker keeps each fit in its own cache, and sends a copy to the client's. So whichever of the two
is stopped, the fit is found again.
"""

import pickle
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from filelock import FileLock

from msa_lib import progress
from msa_lib.errors import MsaError, SettingError
from msa_lib.evaluation.records import hardware
from msa_lib.files import replacing
from msa_lib.training.device import choose_device
from msa_lib.training.fingerprint import code_of
from msa_lib.training.grid import LOCK, Job, fit_one, fits_folder
from msa_lib.training.saved import DESCRIPTION
from msa_lib.training.task import Task

try:
    import dask
    import distributed
except ImportError as error:
    raise MsaError('`scheduler` needs Dask: `pip install ".[cluster]"` in a clone.') from error

CONNECT_SECONDS = 15


class Cluster:
    def __init__(self, address: str, device: str = "auto") -> None:
        """`device` is the workers'."""
        self.address, self.device = address, device
        self.hardware: str | None = None

    def fit(self, task: Task, jobs: Sequence[Job]) -> list[Path]:
        try:
            client = distributed.Client(self.address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise SettingError(f"No Dask scheduler answers at {self.address}: {error}") from error
        # The data goes by way of the scheduler, where no worker's death can lose it.
        with client, dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
            packed = client.submit(bytes, pickle.dumps(task), pure=False)
            with progress.progress_bar("waiting for a worker", 1):
                codes = [code_of(task, job.variant) for job in jobs]
                naming = client.submit(_name, packed, jobs, codes, self.device, pure=False)
                keys, self.hardware = naming.result()
            return self._fit(client, packed, jobs, codes, [fits_folder() / key for key in keys])

    def _fit(
        self, client: Any, packed: Any, jobs: Sequence[Job], codes: list[Any], folders: list[Path]
    ) -> list[Path]:
        begun, futures = client.run(_keys_here, on_error="ignore"), {}
        for index, (job, folder) in enumerate(zip(jobs, folders, strict=True)):
            holders = [worker for worker, keys in begun.items() if folder.name in keys]
            if holders and not job.is_done_in(folder):  # an earlier client may have missed it
                sent = client.run(_files, job, folder.name, workers=holders, on_error="ignore")
                for files in filter(None, sent.values()):
                    _keep(folder.name, files)
            if not job.is_done_in(folder):  # a holder has a checkpoint, or is still at work on it
                place = {"workers": holders, "allow_other_workers": True} if holders else {}
                arguments = packed, job, codes[index], self.device
                futures[client.submit(_fit, *arguments, pure=False, **place)] = index
        with progress.progress_bar("fits", len(futures)) as bar:
            for future in distributed.as_completed(list(futures), loop=client.loop):
                key, files = future.result()
                folders[futures.pop(future)] = _keep(key, files)
                future.release()
                bar.update()
        return folders


def _keep(key: str, files: Mapping[str, bytes]) -> Path:
    """The description comes last, as it says that the fit is whole."""
    folder = fits_folder() / Path(key).name
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / LOCK):
        for name in sorted(files, key=DESCRIPTION.__eq__):
            with replacing(folder / Path(name).name) as partial:
                partial.write_bytes(files[name])
    return folder


# The rest runs on a worker.


def _unpacked(packed: bytes, jobs: Sequence[Job], codes: Sequence[Any], device: str) -> Task:
    if distributed.get_worker().state.nthreads > 1:  # fits in one process would share its seed
        raise SettingError("Start each Dask worker with --nthreads 1, and set OMP_NUM_THREADS.")
    task: Task = pickle.loads(packed)
    if [code_of(task, job.variant) for job in jobs] != list(codes):
        raise SettingError(
            "A worker has another version of msa_lib, or of torch, numpy, scipy, scikit-learn or "
            "transformers. Install the client's there, and start it again."
        )
    task.device = choose_device(device)
    progress.hide()
    return task


def _name(
    packed: bytes, jobs: Sequence[Job], codes: Sequence[Any], device: str
) -> tuple[list[str], str]:
    """A fit's key depends on the device that makes it."""
    task = _unpacked(packed, jobs, codes, device)
    card = torch.cuda.get_device_name(task.device) if task.device.type == "cuda" else None
    return [job.folder(task, task.device).name for job in jobs], hardware(card)


def _keys_here() -> set[str]:
    return {folder.name for folder in fits_folder().glob("*")}


def _fit(packed: bytes, job: Job, code: Any, device: str) -> tuple[str, dict[str, bytes]]:
    task = _unpacked(packed, [job], [code], device)
    folder = fit_one(task, job.name, job.variant, job.seed, task.device, job.hindsight).folder
    return folder.name, _files(job, folder.name)


def _files(job: Job, key: str) -> dict[str, bytes]:
    """None, unless the fit is finished."""
    folder = fits_folder() / key
    files = folder.glob("[!.]*") if job.is_done_in(folder) else ()
    return {file.name: file.read_bytes() for file in files if file.suffix != ".pt"}
