"""MMSA's models, loaders and trainers at our sizes. `MMSA_run` itself needs a GPU."""

import json
import pickle
import sys
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from MMSA.config import get_config_regression
from MMSA.data_loader import MMDataLoader
from MMSA.models import AMIO
from MMSA.trains import ATIO

EPOCHS = 2  # the faster counts


class Enough(Exception):
    pass


class Clocked:
    def __init__(self, loader):
        self.loader, self.times = loader, []

    def __len__(self):
        return len(self.loader)

    def __iter__(self):
        started = time.perf_counter()
        yield from self.loader
        self.times.append(time.perf_counter() - started)
        if len(self.times) == EPOCHS:
            raise Enough


def write_features():
    arrays = dict(np.load("job.npz"))
    count = len(arrays["text"])
    lengths = arrays.pop("lengths")
    arrays |= {"raw_text": np.full(count, ""), "id": np.arange(count)}
    arrays |= {"audio_lengths": lengths, "vision_lengths": lengths}
    few = {name: values[:64] for name, values in arrays.items()}
    Path("data.pkl").write_bytes(pickle.dumps({"train": arrays, "valid": few, "test": arrays}))


def times_of(name, sizes, device):
    args = get_config_regression(name, "mosi")
    args.update(dict.fromkeys(["feature_T", "feature_A", "feature_V"]))
    args.update(custom_feature="data.pkl", model_save_path="model.pth", train_mode="regression")
    args.update(sizes, device=torch.device(device), cur_seed=1)
    loaders = MMDataLoader(args, 0)
    model, trainer, clocked = (
        AMIO(args).to(device),
        ATIO().getTrain(args),
        Clocked(loaders["train"]),
    )
    for part in model.modules():
        if getattr(part, "device", None) == "cuda":  # its MCTN names that device itself
            part.device = device
    with suppress(Enough):
        trainer.do_train(model, loaders | {"train": clocked})
    started = time.perf_counter()
    trainer.do_test(model, loaders["test"], mode="TEST")
    return {
        f"{name} epoch": min(clocked.times),
        f"{name} predicting": time.perf_counter() - started,
    }


if __name__ == "__main__":
    write_features()
    found = {}
    for name, sizes in json.loads(Path("sizes.json").read_text()).items():
        found |= times_of(name, sizes, sys.argv[1])
    Path("seconds.json").write_text(json.dumps(found))
