"""Examples from the data set itself, for a reader's own run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from msa_lib.data.forest import SENTIMENTS, Forest
from msa_lib.evaluation.metrics import surest_errors


def extreme_ngrams(
    forest: Forest, answers: Mapping[str, np.ndarray], sizes: tuple[int, ...] = (1, 2, 3, 5, 8)
) -> pd.DataFrame:
    """The phrases of each size that one fit finds most positive and most negative."""
    return pd.DataFrame(
        {
            side.replace("_", " "): {
                f"n = {n}": "; ".join(
                    forest.phrase(k) for k in answers[side] if forest.lengths[k] == n
                )
                for n in sizes
            }
            for side in ("most_positive", "most_negative")
        }
    )


def worst_errors(forest: Forest, probabilities: np.ndarray) -> pd.DataFrame:
    """The mislabelled sentences whose true class got the least probability."""
    gold, roots = forest.labels[forest.roots], probabilities[forest.roots]
    predicted = roots.argmax(axis=1)
    worst = surest_errors(gold, roots)
    columns = {
        "sentence": [forest.texts[tree] for tree in worst],
        "label": np.take(SENTIMENTS, gold[worst]),
        "predicted": np.take(SENTIMENTS, predicted[worst]),
    }
    return pd.DataFrame(columns, index=worst + 1)
