"""Pictures of dialogues, and of what a model makes of them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from msa_lib.data.dialogues import Dialogues, Turn
from msa_lib.figures.labels import draw_labels, draw_shares, short
from msa_lib.figures.style import COLOURS, book_style


@book_style()
def dialogue_overview(dialogues: Dialogues) -> Figure:
    figure = Figure(figsize=(7.2, 2.8))
    labels, sizes = figure.subplots(1, 2)
    draw_labels(labels, dialogues, "turns")
    sizes.hist(dialogues.sizes, np.arange(dialogues.sizes.max() + 1) + 0.5, color=COLOURS[0])
    sizes.set(xlabel="turns in the dialogue", ylabel="dialogues")
    for axis in (sizes.xaxis, sizes.yaxis):
        axis.set_major_locator(MaxNLocator(integer=True))
    return figure


@book_style()
def turn_by_turn(turns: Sequence[Turn], probabilities: np.ndarray, labels: Sequence[str]) -> Figure:
    figure = Figure(figsize=(7.2, 1.1 + 0.4 * len(turns)))
    axes = figure.subplots()
    said = [short(": ".join(filter(None, [turn.speaker, turn.text])), 44) for turn in turns]
    draw_shares(axes, probabilities, said, labels)
    axes.set(xlabel="emotion (probability, %)", ylabel="turn")
    return figure


@book_style()
def concept_bars(concepts: Mapping[str, Sequence[tuple[str, float]]]) -> Figure:
    """For each word, its heaviest concepts with their weights."""
    figure = Figure(figsize=(7.2, 2.4))
    panels = figure.subplots(1, len(concepts), squeeze=False)[0]
    for axes, (word, found) in zip(panels, concepts.items(), strict=True):
        names, weights = zip(*found, strict=True)
        axes.barh(range(len(names)), weights, tick_label=names, color=COLOURS[0])
        axes.set(title=word, xlabel="weight")
        axes.invert_yaxis()
    panels[0].set_ylabel("concept")
    return figure


@book_style()
def context_map(
    response: Sequence[str], context: Sequence[Sequence[str]], weights: np.ndarray
) -> Figure:
    """`weights` is (response words, context words). Lines part the context's turns."""
    figure = Figure(figsize=(7.2, 1.6 + 0.2 * len(response)))
    axes, words = figure.subplots(), [word for turn in context for word in turn]
    image = axes.imshow(weights, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(len(words)), words, rotation=90, fontsize="small")
    axes.set_yticks(range(len(response)), response)
    for end in np.cumsum([len(turn) for turn in context])[:-1]:
        axes.axvline(end - 0.5, color="black", linewidth=0.8)
    axes.set(xlabel="context", ylabel="response")
    axes.grid(False)
    figure.colorbar(image, label="attention")
    return figure
