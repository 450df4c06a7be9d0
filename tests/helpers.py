import os
import subprocess
import sys
from pathlib import Path

import torch
from hypothesis import strategies as st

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
