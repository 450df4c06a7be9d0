"""Plots of training and of records."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msa_lib.evaluation.records import Record
from msa_lib.figures.style import COLOURS, MARKERS, book_style
from msa_lib.figures.tables import comparison_name
from msa_lib.training.loop import History


@book_style()
def learning_curves(histories: Mapping[str, History]) -> Figure:
    figure = Figure(figsize=(7.2, 3))
    loss, score = figure.subplots(1, 2)
    for (name, history), colour, marker in zip(histories.items(), cycle(COLOURS), cycle(MARKERS)):
        epochs = range(1, len(history.epochs) + 1)
        look: dict[str, Any] = {
            "color": colour,
            "marker": marker,
            "markevery": [history.best_epoch - 1],
        }
        loss.plot(epochs, [epoch["loss"] for epoch in history.epochs], label=name, **look)
        score.plot(epochs, [epoch["score"] for epoch in history.epochs], **look)
    for axes, label in ((loss, "training loss"), (score, "validation score")):
        axes.set(xlabel="epoch", ylabel=label)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside right center")
    return figure


@book_style()
def interval_lines(
    panels: Mapping[str, Mapping[str, Sequence[Sequence[float]]]],
    ticks: Sequence[object],
    xlabel: str,
) -> Figure:
    """`panels[y label][line]` has a [mean, low, high] for each tick."""
    figure = Figure(figsize=(7.2, 3.4))
    for axes, (ylabel, lines) in zip(
        figure.subplots(1, len(panels), squeeze=False)[0], panels.items(), strict=True
    ):
        for index, (name, points) in enumerate(lines.items()):
            mean, low, high = np.transpose(points)
            aside = 0.06 * (index - (len(lines) - 1) / 2)  # keeps the bars from hiding each other
            axes.errorbar(
                np.arange(len(ticks)) + aside, mean, [mean - low, high - mean], label=name,
                color=COLOURS[index % len(COLOURS)], marker=MARKERS[index % len(MARKERS)],
                markersize=4, linewidth=1.2, elinewidth=0.7,
            )  # fmt: skip
        axes.set(xlabel=xlabel, ylabel=ylabel, xticks=range(len(ticks)), xticklabels=ticks)
    if len(lines) > 1:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


@book_style()
def ablations(record: Record, panels: Mapping[str, Mapping[Any, str]], metric: str) -> Figure:
    """`panels[x label][tick]` names a model."""
    figure = Figure(figsize=(7.2, 2.6))
    row = figure.subplots(1, len(panels), sharey=True, squeeze=False)[0]
    for axes, (xlabel, models) in zip(row, panels.items(), strict=True):
        mean, low, high = np.transpose([record["summary"][m][metric] for m in models.values()])
        axes.errorbar(
            list(map(str, models)), mean, [mean - low, high - mean], fmt="o", color=COLOURS[0]
        )
        axes.set(xlabel=xlabel, xmargin=0.15)
    row[0].set_ylabel(metric)
    return figure


@book_style()
def effects(record: Record, claim_id: int) -> Figure:
    """A claim's comparisons with their intervals, one panel to a metric."""
    claim = next(claim for claim in record["claims"] if claim["id"] == claim_id)
    metrics = list(dict.fromkeys(comparison["metric"] for comparison in claim["comparisons"]))
    figure = Figure(figsize=(7.2, 1 + 0.3 * len(claim["comparisons"]) / len(metrics)))
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    looks = {"holds": (COLOURS[0], "o"), "fails": (COLOURS[1], "X"), "open": (COLOURS[-1], "s")}
    for comparison in claim["comparisons"]:
        axes, name = panels[metrics.index(comparison["metric"])], comparison_name(comparison)
        colour, marker = looks[comparison["outcome"]]
        axes.plot(comparison["interval"], [name, name], color=colour)
        axes.plot([comparison["effect"]], [name], color=colour, marker=marker, markersize=6)
    for axes, metric in zip(panels, metrics, strict=True):
        axes.axvline(0, color="black", linewidth=0.8)
        axes.set_title(metric)
    panels[0].invert_yaxis()
    panels[0].set_ylabel("comparison")
    figure.supxlabel("difference in points", fontsize="medium")
    return figure
