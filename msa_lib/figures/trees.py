"""Pictures of sentiment trees."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from msa_lib.data.forest import SENTIMENTS, Forest
from msa_lib.figures.style import SENTIMENT_COLOURS, book_style

MAX_DRAWN_WORDS = 60
_SIGNS = ("\N{MINUS SIGN}" * 2, "\N{MINUS SIGN}", "0", "+", "++")


@book_style()
def draw_trees(forest: Forest, labellings: Mapping[str, np.ndarray]) -> Figure:
    """A row for each tree and a column for each labelling, which has a class for every node."""
    words = forest.lengths[forest.roots]
    if words.max() > MAX_DRAWN_WORDS:
        raise ValueError(f"A tree of over {MAX_DRAWN_WORDS} words is too wide to draw.")
    heights = 0.85 + 0.27 * forest.heights[forest.roots]
    width = max(7.2, 0.55 * words.max() * len(labellings))
    figure = Figure(figsize=(width, heights.sum() + 0.4))
    grid = figure.subplots(len(forest), len(labellings), squeeze=False, height_ratios=heights)
    for column, (title, labels) in enumerate(labellings.items()):
        grid[0, column].set_title(title)
        for tree in range(len(forest)):
            _draw(grid[tree, column], forest.take([tree]), labels[forest.tree_of == tree])
    _legend(figure)
    return figure


def _draw(axes: Axes, tree: Forest, labels: np.ndarray) -> None:
    x, y = tree.starts.astype(float), tree.heights
    for node in np.flatnonzero(tree.lengths > 1).tolist():
        left, right = tree.children[node]
        x[node] = (x[left] + x[right]) / 2
        path = [left, node, right]
        axes.plot(x[path], y[path], color="#999999", linewidth=1, zorder=1)
    axes.scatter(
        x, y, s=250, c=[SENTIMENT_COLOURS[k] for k in labels], edgecolors="#555555", linewidths=0.5
    )
    for node, label in enumerate(labels):
        ink = "white" if label in (0, len(SENTIMENTS) - 1) else "black"
        axes.text(
            x[node], y[node], _SIGNS[label], ha="center", va="center_baseline", size=7, color=ink
        )
    for place, word in enumerate(tree.words):
        axes.annotate(
            word, (place, 0), (0, -12), textcoords="offset points", ha="center", va="top", size=8.5
        )
    axes.set(xlim=(-0.6, len(tree.words) - 0.4), ylim=(-1.2, y.max() + 0.6))
    axes.axis("off")


@book_style()
def labels_by_length(forest: Forest, bands: Mapping[str, tuple[float, float]]) -> Figure:
    figure = Figure(figsize=(7.2, 3.2))
    axes = figure.subplots()
    for name, (shortest, longest) in bands.items():
        labels = forest.labels[(forest.lengths >= shortest) & (forest.lengths <= longest)]
        if len(labels):
            shares = 100 * np.bincount(labels, minlength=len(SENTIMENTS)) / len(labels)
            axes.bar(
                f"{name}\n({len(labels):,})",
                shares,
                bottom=np.cumsum(shares) - shares,
                color=SENTIMENT_COLOURS,
            )
    axes.set(
        xlabel="words in the phrase (number of phrases)",
        ylabel="share of phrases (%)",
        ylim=(0, 100),
    )
    axes.grid(False)
    _legend(figure)
    return figure


def _legend(figure: Figure) -> None:
    patches = [
        Patch(color=c, label=name) for c, name in zip(SENTIMENT_COLOURS, SENTIMENTS, strict=True)
    ]
    figure.legend(handles=patches, loc="outside lower center", ncols=len(patches))
