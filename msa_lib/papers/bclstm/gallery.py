"""Looking inside the chapter's models, and at the trap in its data."""

import math
from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.multimodal.published import standard_folds
from msa_lib.data.multimodal.utterances import Utterances, joined
from msa_lib.data.splits import Splits
from msa_lib.models.bclstm.pipeline import Pipeline

SHOWN_UTTERANCES = 40


def leak(splits: Splits[Utterances]) -> pd.DataFrame:
    """Logistic regression on `mosi-poria`'s features: on their own split, and on the standard."""
    from sklearn.linear_model import LogisticRegression  # slow to import
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    everything = joined(list(splits.by_name().values()))
    folds, his_test = standard_folds(CATALOGUE["mosi"].fetch()), {r.id for r in splits.test.rows}
    ids, labels = [row.id for row in everything.rows], np.array(everything.label_names)
    ways = {
        "Poria's split": np.array(["test" if name in his_test else "train" for name in ids]),
        "the standard folds": np.array([folds[name] for name in ids]),
    }
    inputs = {**everything.vectors, "all three": np.hstack(list(everything.vectors.values()))}

    def score(x: np.ndarray, split: np.ndarray) -> float:
        model = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
        model.fit(x[split == "train"].astype(float), labels[split == "train"])
        return 100 * model.score(x[split == "test"].astype(float), labels[split == "test"])

    return pd.DataFrame(
        {way: {k: score(x, split) for k, x in inputs.items()} for way, split in ways.items()}
    )


def typical_video(utterances: Utterances) -> Utterances:
    """One of the middle length, in order, and cut to what a figure can show."""
    by_length = sorted(utterances.videos, key=len)
    return utterances.take(by_length[len(by_length) // 2][:SHOWN_UTTERANCES])


def shapley_values(model: Pipeline, video: Utterances, train: Utterances) -> dict[str, np.ndarray]:
    """For each modality, (utterances, classes): how far it moves the probabilities, on average
    over the orders in which the modalities could be added. One not yet added is its training mean.
    """
    inputs, mean, names = model.inputs(video), model.inputs(train).mean(axis=0), list(model.widths)
    owner = np.repeat(names, list(model.widths.values()))
    worth = {
        frozenset(some): model.by_svm(
            model.features(video, np.where(np.isin(owner, some), inputs, mean))
        )
        for size in range(len(names) + 1)
        for some in combinations(names, size)
    }
    return {
        name: np.sum(
            [
                (worth[some | {name}] - without)
                / (len(names) * math.comb(len(names) - 1, len(some)))
                for some, without in worth.items()
                if name not in some
            ],
            axis=0,
        )
        for name in names
    }


def disagreements(is_right: Mapping[str, np.ndarray], fused: np.ndarray) -> pd.DataFrame:
    """For each set of single modalities that are right: how often, and how often fusion then is."""
    names = np.array(list(is_right))
    patterns = [" + ".join(names[row]) or "none" for row in np.transpose(list(is_right.values()))]
    counts = pd.Series(fused).groupby(patterns).agg(right="sum", total="size")
    return counts.sort_values("total", kind="stable")
