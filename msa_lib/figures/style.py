"""The book's look, and the ways a cell shows things. All are plain Jupyter output."""

import base64
import inspect
import io
import textwrap
from collections.abc import Iterable
from typing import Any

import matplotlib as mpl
from IPython.display import Markdown, display
from matplotlib.figure import Figure

# Okabe and Ito's colours, and markers so that colour is never the only cue.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555")
MARKERS = "os^DvP*"
SENTIMENT_COLOURS = ("#B2182B", "#F4A582", "#E8E8E8", "#92C5DE", "#2166AC")

_STYLE: Any = {
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#EEEEEE",
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
    "text.parse_math": False,  # users' words may hold dollar signs
}


def book_style() -> Any:
    """A decorator or context in which figures get the book's look."""
    return mpl.rc_context(_STYLE)


def say(text: str) -> None:
    """Prose with computed numbers. Users' text belongs in a table, which escapes it."""
    display(Markdown(textwrap.dedent(text).strip()))


def show_notes(notes: Iterable[str]) -> None:
    for note in notes:
        print(textwrap.fill(note, 76, subsequent_indent="  "))


def show_source(*objects: Any) -> None:
    """The library's own code, so that the page cannot drift from it."""
    blocks = [
        f"# {item.__qualname__}\n{textwrap.dedent(inspect.getsource(item))}" for item in objects
    ]
    display(Markdown("```python\n" + "\n".join(blocks) + "```"))


def show_figure(figure: Figure, caption: str) -> None:
    """The caption is the alt text too."""
    png = io.BytesIO()
    with book_style():
        figure.savefig(png, format="png", dpi=130, metadata={"Software": None})
    content = {"image/png": base64.b64encode(png.getvalue()).decode(), "text/plain": caption}
    display(content, metadata={"image/png": {"alt": caption}}, raw=True)
    say(f"*{caption}*")
