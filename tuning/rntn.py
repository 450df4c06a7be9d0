"""The search behind `msa_lib/papers/rntn/variants.py`. It scores the validation split only.

    python -m tuning.rntn

The log is `rntn.json`, beside this file.
"""

from functools import cache, partial
from pathlib import Path

import torch
from sklearn.model_selection import ParameterGrid, ParameterSampler

from msa_lib.data.datasets import load_dataset
from msa_lib.models.rntn.bags import BagOfWords, BagSettings
from msa_lib.models.rntn.recursive import MVRNN, RNN, RNTN, VecAvg
from msa_lib.papers.rntn.recipes import adagrad, tuned
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.training.task import Variant
from tuning.search import search, validation_metrics

LOG = Path(__file__).with_suffix(".json")
TRIALS = 16
SHARED = {
    "word_rate": [0.005, 0.01, 0.02],
    "rate": [0.002, 0.003, 0.006],
    "word_decay": [0.0, 0.1, 0.3],
    "word_dropout": [0.2, 0.3, 0.4],
    "node_dropout": [0.1, 0.2, 0.3],
    "length_power": [-0.3, 0.0, 0.3],
}
NETWORKS = {  # the architecture, and the values of `extra_rate`
    "rntn": (RNTN, [3e-5, 1e-4, 3e-4]),
    "rnn": (RNN, [0.0]),
    "vecavg": (VecAvg, [0.0]),
    "mv-rnn": (MVRNN, [3e-4, 1e-3, 3e-3]),
}


def bag(fixed, **options):
    return Variant(BagOfWords, BagSettings(**fixed, **options))


def searches():
    """For each variant: the function that makes it, and the options to try."""
    found = {}
    for name, (network, extra_rates) in NETWORKS.items():
        space = SHARED | {"extra_rate": extra_rates}
        trials = list(ParameterSampler(space, TRIALS, random_state=0))
        found[name] = partial(tuned, network), trials
        if network is not VecAvg:
            found[f"{name}-linear"] = partial(tuned, network, tanh=False), trials[:4]
        rates = ParameterGrid({"rate": [0.01, 0.03, 0.1], "l2": [1e-4, 1e-2]})
        found[f"{name}-adagrad"] = partial(adagrad, network), list(rates)
    for name, bigrams in {"nb": False, "binb": True}.items():
        space = {"strength": [0.3, 1.0, 3.0, 10.0], "examples": ["nodes", "phrases"]}
        trials = ParameterGrid(space | {"length_power": [0.0, 0.3]})
        found[name] = partial(bag, {"bigrams": bigrams}), list(trials)
    # Distinct phrases only: weighted by their repeats, the solver takes minutes to converge.
    scales = [
        {"unit_length": [True], "strength": [0.1, 0.3, 1.0, 3.0]},
        {"unit_length": [False], "strength": [0.003, 0.01, 0.03, 0.1]},
    ]
    trials = ParameterGrid([scale | {"length_power": [-0.5, 0.0]} for scale in scales])
    found["svm"] = partial(bag, {"learner": "svm", "examples": "phrases"}), list(trials)
    return found


@cache
def sst_task():
    splits = load_dataset("sst")
    return TreeTask(splits.train, splits.validation)


def run(trial):
    variant = searches()[trial["model"]][0](**trial["options"])
    return trial | {"validation": validation_metrics(sst_task(), variant, torch.device("cpu"))}


if __name__ == "__main__":
    search(LOG, searches(), run, workers=torch.get_num_threads())
