"""Pictures of videos' utterances, and of what a model makes of them."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msa_lib.data.labels import are_scores
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.figures.labels import draw_labels, short
from msa_lib.figures.style import COLOURS, MARKERS, book_style


@book_style()
def video_overview(utterances: Utterances) -> Figure:
    figure = Figure(figsize=(7.2, 2.6))
    sizes, tones = figure.subplots(1, 2)
    sizes.hist([len(video) for video in utterances.videos], 15, color=COLOURS[0])
    sizes.set(xlabel="utterances in the video", ylabel="videos")
    labels, last = np.array(utterances.label_names), max(utterances.label_names)
    if are_scores(utterances.label_names):
        draw_labels(tones, utterances, "utterances")
    else:
        shares = [100 * np.mean(labels[video] == last) for video in utterances.videos]
        tones.hist(shares, np.linspace(0, 100, 11), color=COLOURS[0])
        tones.set(xlabel=f"% of the video's utterances that are {short(last, 20)}", ylabel="videos")
    for axis in (sizes.xaxis, sizes.yaxis, tones.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure


@book_style()
def along_a_video(lines: Mapping[str, np.ndarray], label: str) -> Figure:
    """Each line has a probability of `label` for each utterance."""
    figure = Figure(figsize=(7.2, 2.8))
    axes = figure.subplots()
    for (name, values), colour, marker in zip(lines.items(), cycle(COLOURS), cycle(MARKERS)):
        places = range(1, len(values) + 1)
        axes.plot(places, values, label=name, color=colour, marker=marker, markersize=4)
    axes.axhline(0.5, color="black", linewidth=0.8)
    axes.set(xlabel="utterance", ylabel=f"probability of {short(label, 20)}", ylim=(-0.05, 1.05))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=len(lines))
    return figure


@book_style()
def pushes(by_modality: Mapping[str, np.ndarray], label: str) -> Figure:
    """Bars that stack up and down from zero, for each utterance."""
    figure = Figure(figsize=(7.2, 2.8))
    axes, values = figure.subplots(), np.array(list(by_modality.values()))
    places = np.arange(1, values.shape[1] + 1)
    for index, name in enumerate(by_modality):
        below = (values[:index] * (values[:index] * values[index] > 0)).sum(axis=0)
        look: dict[str, Any] = {
            "color": COLOURS[index],
            "hatch": ("", "////", "....")[index],
            "edgecolor": "white",
        }
        axes.bar(places, values[index], bottom=below, label=name, linewidth=0, **look)
    axes.use_sticky_edges = False
    axes.axhline(0, color="black", linewidth=0.8)
    axes.set(xlabel="utterance", ylabel=f"push towards {short(label, 20)}")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    figure.legend(loc="outside upper center", ncols=len(values))
    return figure


@book_style()
def representation_maps(vectors: Mapping[str, np.ndarray], labels: Sequence[str]) -> Figure:
    """t-SNE of each model's (utterances, width)."""
    from sklearn.manifold import TSNE  # slow to import

    figure, names = Figure(figsize=(7.2, 3.4)), np.array(labels)
    if are_scores(labels):
        scores = names.astype(float)
        names = np.where(scores > np.median(scores), "upper half", "lower half")
    panels = figure.subplots(1, len(vectors), squeeze=False)[0]
    for axes, (model, x) in zip(panels, vectors.items(), strict=True):
        perplexity = min(30, (len(x) - 1) / 3)
        points = TSNE(
            perplexity=perplexity, max_iter=500, init="random", random_state=0
        ).fit_transform(x)
        for name, colour, marker in zip(np.unique(names), COLOURS, MARKERS, strict=False):
            axes.scatter(*points[names == name].T, 8, colour, marker=marker, label=short(name, 20))
        axes.set(title=model, xlabel="t-SNE 1", ylabel="t-SNE 2", xticks=[], yticks=[])
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    return figure


@book_style()
def spreads(values: Mapping[str, np.ndarray], xlabel: str, ylabel: str) -> Figure:
    figure = Figure(figsize=(7.2, 1 + 0.4 * len(values)))
    axes = figure.subplots()
    for place, each in enumerate(values.values()):
        low, first, median, third, high = np.percentile(each, [5, 25, 50, 75, 95])
        axes.hlines([place] * 2, [low, first], [high, third], COLOURS[0], linewidths=[1, 6])
        axes.plot(median, place, "o", color="white", markeredgecolor="black")
    axes.set(xlabel=xlabel, ylabel=ylabel, yticks=range(len(values)), yticklabels=list(values))
    axes.set_ylim(len(values) - 0.5, -0.5)
    return figure


@book_style()
def who_is_right(counts: pd.DataFrame) -> Figure:
    """`counts` has `right` and `total` for each set of modalities."""
    figure = Figure(figsize=(7.2, 1.1 + 0.25 * len(counts)))
    axes, right = figure.subplots(), counts["right"]
    axes.barh(counts.index, right, color=COLOURS[0], label="fusion is right")
    axes.barh(
        counts.index, counts["total"] - right, left=right, label="fusion is wrong",
        color=COLOURS[1], hatch="////", edgecolor="white", linewidth=0,
    )  # fmt: skip
    axes.set(xlabel="test utterances", ylabel="right on their own")
    axes.legend(loc="lower right")
    return figure
