"""Examples from the data set itself, for a reader's own run."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from msa_lib.data.forest import Forest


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
