"""Examples from the data set itself, for a reader's own run."""

import numpy as np
import pandas as pd

from msa_lib.data.aspects import POLARITIES, Aspects
from msa_lib.evaluation.metrics import surest_errors


def worst_errors(aspects: Aspects, probabilities: np.ndarray) -> pd.DataFrame:
    rows = {
        index + 1: {
            "sentence": aspects.rows[index].text,
            "aspect": aspects.rows[index].term,
            "label": POLARITIES[aspects.rows[index].label],
            "predicted": POLARITIES[probabilities[index].argmax()],
        }
        for index in surest_errors(aspects.labels, probabilities)
    }
    return pd.DataFrame.from_dict(rows, orient="index")
