import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from hypothesis import strategies as st

from msa_lib.data.multimodal.utterances import Sequences, Utterances
from msa_lib.data.splits import Splits

ROOT = Path(__file__).parent.parent
CPU = torch.device("cpu")

labels = st.integers(0, 4)
words = st.text("abAB1é\N{NO-BREAK SPACE}'.,$<[", min_size=1, max_size=3)
trees = st.recursive(st.tuples(labels, words), lambda t: st.tuples(labels, t, t), max_leaves=12)


def bracketed(tree):
    label, *parts = tree
    return f"({label} {' '.join(p if isinstance(p, str) else bracketed(p) for p in parts)})"


def program(name, *arguments, cwd=ROOT, **environment):
    """Run one of this environment's programs."""
    command = [str(Path(sys.executable).with_name(name)), *map(str, arguments)]
    environment = os.environ | {key: str(value) for key, value in environment.items()}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)


def assert_same_weights(a, b, **tolerance):
    tolerance = tolerance or {"rtol": 0, "atol": 0}
    torch.testing.assert_close(a.state_dict(), b.state_dict(), **tolerance)


def word_aligned(splits):
    """The sample of utterances, with audio and video for each word."""
    rng = np.random.default_rng(0)

    def aligned(split):
        counts = np.array([len(text.split()) for text in split.texts])
        steps = {name: np.repeat(x, counts, axis=0) for name, x in split.vectors.items()}
        noisy = {k: (x + rng.normal(0, 0.3, x.shape)).astype("f") for k, x in steps.items()}
        return Utterances(split.rows, sequences={k: Sequences(x, counts) for k, x in noisy.items()})

    return Splits(*map(aligned, splits.by_name().values()))


def with_gradients(loss, model):
    found = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return [loss, *(gradient.to_dense() for gradient in found)]


def own_table(labels="classes", count=120):
    """A model-written table that every chapter can read. One word gives the label away."""
    rng, rows = np.random.default_rng(0), np.arange(count)
    kinds, things = rng.integers(3, size=count), rng.choice(["soup", "tea", "film"], count)
    words = np.take(["bad", "fine", "good"], kinds)
    return pd.DataFrame(
        {
            "text": [f"{k}: the {things[k]} was {words[k]}" for k in rows],
            "aspect": things,
            **dict.fromkeys(["dialogue_id", "video_id"], np.char.mod("%03d", rows // 3)),
            **dict.fromkeys(["utterance_id", "clip_id"], rows % 3),
            "audio_1": kinds + rng.normal(size=count),
            "audio_2": rng.normal(size=count),
            "split": np.select([rows < 0.7 * count, rows < 0.85 * count], ["train", "dev"], "test"),
            "label": np.take(["2", "So so", "10"], kinds)
            if labels == "classes"
            else 1 + kinds + rng.uniform(size=count).round(2) / 2,
        }
    )
