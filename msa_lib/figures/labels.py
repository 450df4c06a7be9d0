"""Pictures of any data's labels, and of how far a model's answers agree with them."""

import textwrap
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msa_lib.data.labels import in_order
from msa_lib.data.splits import Examples
from msa_lib.data.vocabulary import label_ids
from msa_lib.figures.style import COLOURS, book_style

MAX_NUMBERED_CELLS, MAX_BARS = 200, 12


def short(text: str, width: int) -> str:
    return textwrap.fill(text, width, max_lines=2, placeholder=" ...")


def draw_shares(
    axes: Axes, shares: np.ndarray, rows: Sequence[str], columns: Sequence[str]
) -> None:
    """A grid of values from 0 to 1, shaded, and written as percentages."""
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    axes.set_xticks(range(len(columns)), columns, rotation=35, ha="right")
    axes.set_yticks(range(len(rows)), rows)
    axes.grid(False)
    for (row, column), share in np.ndenumerate(shares) if shares.size <= MAX_NUMBERED_CELLS else ():
        colour = "white" if share > 0.55 else "black"
        axes.text(column, row, f"{100 * share:.0f}", ha="center", va="center", color=colour)


def draw_labels(axes: Axes, examples: Examples, unit: str) -> None:
    """The scores, or the commonest classes."""
    if np.isfinite(scores := examples.scores).all():
        axes.hist(scores, 15, color=COLOURS[0])
        axes.set(xlabel="score", ylabel=unit)
        return
    names, counts = np.unique(examples.label_names, return_counts=True)
    order = np.argsort(counts, kind="stable")[-MAX_BARS:]
    ticks = [short(name, 20) for name in names[order]]
    axes.barh(range(len(order)), counts[order], tick_label=ticks, color=COLOURS[0])
    axes.set(xlabel=unit, ylabel="label")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))


@book_style()
def label_histogram(examples: Examples, unit: str) -> Figure:
    figure = Figure(figsize=(7.2, 2.6))
    labels, lengths = figure.subplots(1, 2)
    draw_labels(labels, examples, unit)
    lengths.hist([len(text.split()) for text in examples.texts], 30, color=COLOURS[0])
    lengths.set(xlabel="words", ylabel=unit)
    return figure


@book_style()
def agreement(test: Examples, answers: np.ndarray, classes: Sequence[str]) -> Figure:
    """`answers` are scores, or index `classes`."""
    figure = Figure(figsize=(5.6, 3.8))
    axes = figure.subplots()
    if answers.dtype.kind == "f":
        axes.scatter(test.scores, answers, 10, COLOURS[0], alpha=0.6)
        axes.axline((float(test.scores.mean()),) * 2, slope=1, color="black", linewidth=0.8)
        axes.set(xlabel="true score", ylabel="predicted score")
        return figure
    guesses = [classes[k] for k in answers]
    labels = in_order([*test.label_names, *guesses])
    counts = np.zeros((len(labels), len(labels)))
    np.add.at(counts, (label_ids(test.label_names, labels), label_ids(guesses, labels)), 1)
    totals, names = counts.sum(axis=1), [short(label, 20) for label in labels]
    rows = [f"{name} ({total:,.0f})" for name, total in zip(names, totals, strict=True)]
    draw_shares(axes, counts / totals.clip(min=1)[:, None], rows, names)
    axes.set(xlabel="predicted (% of the row)", ylabel="true label (examples)")
    return figure
