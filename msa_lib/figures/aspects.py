"""Pictures of aspects and of dependency trees."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msa_lib.data.aspects import Aspects
from msa_lib.data.english import Dependencies
from msa_lib.figures.labels import draw_labels
from msa_lib.figures.style import COLOURS, book_style


@book_style()
def aspect_overview(aspects: Aspects) -> Figure:
    """The labels, and how often the aspects of one sentence disagree."""
    figure = Figure(figsize=(7.2, 2.8))
    labels, sentences = figure.subplots(1, 2)
    draw_labels(labels, aspects, "aspects")
    sizes = Counter(aspects.groups)
    kinds = Counter(group for group, _ in set(zip(aspects.groups, aspects.labels, strict=True)))
    mixed = np.array([kinds[group] > 1 for group in sizes])
    size = np.array(list(sizes.values())).clip(max=5)
    agreeing, differing = (np.bincount(size[rows], minlength=6)[1:] for rows in (~mixed, mixed))
    ticks = ["1", "2", "3", "4", "5+"]
    sentences.bar(ticks, agreeing, color=COLOURS[0], label="one label")
    sentences.bar(ticks, differing, bottom=agreeing, color=COLOURS[4], label="mixed labels")
    sentences.set(xlabel="aspects in the sentence", ylabel="sentences")
    sentences.yaxis.set_major_locator(MaxNLocator(integer=True))
    sentences.legend()
    return figure


@book_style()
def arc_diagrams(
    words: Sequence[str], is_aspect: np.ndarray, trees: Mapping[str, Dependencies]
) -> Figure:
    """One sentence under each tree. An arc ends in a dot at the dependent; the aspect is bold."""
    figure = Figure(figsize=(max(7.2, 0.6 * len(words)), 1.25 * len(trees)))
    angles = np.linspace(0, np.pi, 40)
    panels = figure.subplots(len(trees), squeeze=False)[:, 0]
    for axes, (name, tree) in zip(panels, trees.items(), strict=True):
        for word, head in enumerate(tree.heads):
            axes.text(
                word,
                -0.15,
                words[word],
                ha="center",
                va="top",
                weight="bold" if is_aspect[word] else "normal",
            )
            if head >= 0:
                colour = COLOURS[1] if is_aspect[word] != is_aspect[head] else COLOURS[-1]
                start = head + 0.12 * np.sign(word - head)
                x = (word + start) / 2 + (word - start) / 2 * np.cos(angles)
                height = np.sqrt(abs(word - head) / len(words))
                axes.plot(
                    x,
                    height * np.sin(angles),
                    color=colour,
                    linewidth=1.2,
                    marker="o",
                    markersize=3.5,
                    markevery=[0],
                )
        axes.set(xlim=(-0.5, len(words) - 0.5), ylim=(-0.45, 1.02))
        axes.set_title(name, loc="left", fontsize="medium")
        axes.axis("off")
    return figure


@book_style()
def impact_maps(words: Sequence[str], impacts: Mapping[str, np.ndarray]) -> Figure:
    figure = Figure(figsize=(7.2, 3.7))
    panels = figure.subplots(1, len(impacts), sharey=True, squeeze=False)[0]
    for axes, (name, impact) in zip(panels, impacts.items(), strict=True):
        image = axes.imshow(impact, cmap="Blues", vmin=0)
        axes.set_xticks(range(len(words) + 1), ["(start)", *words], rotation=90)
        axes.set_yticks(range(len(words)), words)
        axes.set(title=name, xlabel="j, masked as well")
        axes.grid(False)
        figure.colorbar(image, shrink=0.6, label="impact f(i, j)")
    panels[0].set_ylabel("i, the masked word")
    return figure
