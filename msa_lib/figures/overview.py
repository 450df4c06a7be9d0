"""Plots that cross chapters."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from msa_lib.evaluation.calibration import BINS, bin_of
from msa_lib.figures.style import COLOURS, MARKERS, book_style

VERDICTS: dict[str, dict[str, Any]] = {
    "supported": {"color": COLOURS[0], "marker": "o"},
    "inconclusive": {"color": COLOURS[-1], "marker": "s"},
    "contradicted": {"color": COLOURS[1], "marker": "X"},
    "untested": {"color": COLOURS[4], "marker": "D"},
}
MIN_IN_BIN = 10


@book_style()
def forest(rows: pd.DataFrame, xlabel: str, ylabel: str) -> Figure:
    """A line for each row's `low`, `effect` and `high`, drawn by its `verdict` if it has one."""
    figure = Figure(figsize=(6.4, 1.1 + 0.26 * len(rows)))
    axes, verdicts = figure.subplots(), rows.get("verdict", ["inconclusive"] * len(rows))
    for y, (row, verdict) in enumerate(zip(rows.itertuples(), verdicts, strict=True)):
        axes.plot([row.low, row.high], [y, y], color=VERDICTS[verdict]["color"])
        axes.plot([row.effect], [y], markersize=5, **VERDICTS[verdict])
    axes.axvline(0, color="black", linewidth=0.8)
    axes.set(yticks=range(len(rows)), yticklabels=rows.index, ylim=(len(rows) - 0.5, -0.5))
    axes.set(xlabel=xlabel, ylabel=ylabel)
    if "verdict" in rows:
        keys = [Line2D([], [], label=v, **VERDICTS[v]) for v in VERDICTS if v in set(verdicts)]
        figure.legend(handles=keys, loc="outside upper right", ncols=len(keys))
    return figure


@book_style()
def tally(verdicts: Mapping[str, Sequence[str]]) -> Figure:
    """A row for each paper, and a mark for each of its claims."""
    figure = Figure(figsize=(6.4, 2.7))
    axes = figure.subplots()
    for y, row in enumerate(verdicts.values()):
        for x, verdict in enumerate(row, start=1):
            axes.plot(x, y, markersize=10, **VERDICTS[verdict])
    axes.set(
        yticks=range(len(verdicts)), yticklabels=list(verdicts), xlabel="claim", ylabel="paper"
    )
    axes.set(
        xticks=range(1, 1 + max(map(len, verdicts.values()))), ylim=(len(verdicts) - 0.5, -0.5)
    )
    found = [verdict for row in verdicts.values() for verdict in row]
    keys = [Line2D([], [], ls="", label=f"{found.count(v)} {v}", **VERDICTS[v]) for v in VERDICTS]
    figure.legend(handles=keys, loc="outside upper center", ncols=len(keys))
    return figure


@book_style()
def costs(models: pd.DataFrame, metric: str) -> Figure:
    """Each row's `score`, against its `seconds` and its `speed`. Its `number` gives its look."""
    figure = Figure(figsize=(7.2, 2.9))
    labels = {"seconds": "seconds to fit", "speed": "examples predicted a second"}
    panels = figure.subplots(1, 2, sharey=True)
    for axes, (column, xlabel) in zip(panels, labels.items(), strict=True):
        for k, (name, row) in zip(models.number, models.iterrows(), strict=True):
            look: dict[str, Any] = {"color": COLOURS[k % 7], "marker": MARKERS[(k + k // 7) % 7]}
            axes.plot(row[column], row.score, ls="", label=name, **look)
        axes.set(xscale="log", xlabel=xlabel)
        axes.set_xlim(models[column].min() / 4, models[column].max() * 4)
        axes.xaxis.set_major_formatter("{x:,.9g}")  # the style turns off the default, maths
        axes.xaxis.set_minor_formatter("")
    panels[1].xaxis.set_major_formatter(EngFormatter(sep=""))  # in full, the millions would collide
    panels[0].set_ylabel(metric)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


@book_style()
def reliability(confidences: Mapping[str, np.ndarray], is_right: np.ndarray) -> Figure:
    figure = Figure(figsize=(4.4, 3.4))
    axes = figure.subplots()
    axes.plot([0, 100], [0, 100], color="black", linewidth=0.8)
    for (name, confidence), colour, marker in zip(
        confidences.items(), COLOURS, MARKERS, strict=False
    ):
        bins = [
            found for k in range(BINS) if (found := bin_of(confidence) == k).sum() >= MIN_IN_BIN
        ]
        x, y = ([100 * each[b].mean(dtype=float) for b in bins] for each in (confidence, is_right))
        axes.plot(x, y, color=colour, marker=marker, label=name)
    axes.set(xlabel="confidence, %", ylabel="accuracy, %")
    axes.legend()
    return figure
