"""A drawing of each chapter's model. Data flows upwards."""

from collections.abc import Mapping
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from msa_lib.figures.style import book_style

ROLES = {
    "data": {"facecolor": "#FFFFFF", "linestyle": ":"},
    "fixed": {"facecolor": "#E8E8E8", "linestyle": "--"},
    "learnt": {"facecolor": "#CFE6F5", "linestyle": "-"},
}
ROW_INCHES = 0.62


class Box(NamedTuple):
    x: float  # from 0 to 1
    row: int
    text: str
    role: str = "learnt"
    into: str = ""  # the boxes that it feeds, by their one-letter keys


DIAGRAMS = {
    "rntn": {
        "a": Box(0.2, 0, "not", into="q"),
        "b": Box(0.5, 0, "very", into="p"),
        "c": Box(0.8, 0, "good", into="p"),
        "p": Box(0.65, 1, "compose: very good", into="qs"),
        "q": Box(0.3, 2, "compose: not very good", into="t"),
        "s": Box(0.75, 2, "softmax", into="u"),
        "t": Box(0.3, 3, "softmax", into="v"),
        "u": Box(0.75, 3, "very positive", "data"),
        "v": Box(0.3, 4, "negative", "data"),
    },
    "absa": {
        "a": Box(0.5, 0, "The [soup] was cold", "data", "be"),
        "b": Box(0.25, 1, "RoBERTa", into="c"),
        "c": Box(0.25, 2, "maximum over the\naspect's tokens", "fixed", "d"),
        "d": Box(0.25, 3, "MLP", into="z"),
        "e": Box(0.75, 1, "a tree: parsed, a chain,\nor induced", "fixed", "f"),
        "f": Box(0.75, 2, "ASGCN, PWCN or RGAT,\non the words' states", into="g"),
        "g": Box(0.75, 3, "linear layer", into="z"),
        "z": Box(0.5, 4, "either gives the aspect's sentiment", "data"),
    },
    "ket": {
        "a": Box(0.15, 0, "earlier turns", "data", "d"),
        "b": Box(0.5, 0, "concepts and affect", "data", "d"),
        "c": Box(0.85, 0, "the response", "data", "d"),
        "d": Box(0.5, 1, "each word with its attended concepts", into="eg"),
        "e": Box(0.22, 2, "attention within a turn", into="f"),
        "f": Box(0.22, 3, "attention across turns", into="h"),
        "g": Box(0.78, 2, "self-attention", into="h"),
        "h": Box(0.78, 3, "cross-attention", into="i"),
        "i": Box(0.78, 4, "maximum, then softmax", into="z"),
        "z": Box(0.22, 4, "the response's emotion", "data"),
    },
    "bclstm": {
        "a": Box(0.17, 0, "text features", "data", "d"),
        "b": Box(0.5, 0, "audio features", "data", "e"),
        "c": Box(0.83, 0, "video features", "data", "f"),
        **{
            k: Box(x, 1, "BiLSTM over\nthe utterances", into="g")
            for k, x in zip("def", (0.17, 0.5, 0.83), strict=True)
        },
        "g": Box(0.5, 2, "their features, side by side", "fixed", "h"),
        "h": Box(0.5, 3, "a second BiLSTM, and a dense layer", into="z"),
        "z": Box(0.5, 4, "each utterance's sentiment", "data"),
    },
    "mctn": {
        "a": Box(0.2, 0, "text", "data", "b"),
        "b": Box(0.2, 1, "encoder 1", into="cd"),
        "c": Box(0.55, 1, "decoder 1", into="v"),
        "v": Box(0.85, 1, "video, and\nback to text", "data"),
        "d": Box(0.2, 2, "encoder 2", into="ef"),
        "e": Box(0.55, 2, "decoder 2", into="w"),
        "w": Box(0.85, 2, "audio", "data"),
        "f": Box(0.2, 3, "LSTM, attention", into="z"),
        "z": Box(0.2, 4, "sentiment", "data"),
    },
    "aobert": {
        "a": Box(0.17, 0, "T: text", "data", "d"),
        "b": Box(0.5, 0, "V': text, video", "data", "d"),
        "c": Box(0.83, 0, "S': text, audio", "data", "d"),
        "d": Box(0.5, 1, "one BERT, on each input", into="ef"),
        "e": Box(0.27, 2, "each first token, weighted", into="g"),
        "f": Box(0.78, 2, "two heads, in training", into="y"),
        "g": Box(0.27, 3, "linear layer", into="z"),
        "y": Box(0.78, 3, "masked words, and\nwhether a pair is true", "data"),
        "z": Box(0.27, 4, "sentiment", "data"),
    },
    "modern": {
        "a": Box(0.33, 0, "a passage, with its targets", "data", "b"),
        "b": Box(0.33, 1, "the encoder's lower layers", "fixed", "c"),
        "c": Box(0.33, 2, "its top layers", into="d"),
        "d": Box(0.33, 3, "mean over a target's tokens", "fixed", "g"),
        "e": Box(0.82, 2, "audio, video", "data", "f"),
        "f": Box(0.82, 3, "optional gates", into="g"),
        "g": Box(0.5, 4, "linear layer, temperature", into="z"),
        "z": Box(0.5, 5, "probabilities, or a score", "data"),
    },
}


@book_style()
def diagram(chapter: str) -> Figure:
    boxes: Mapping[str, Box] = DIAGRAMS[chapter]
    rows = 1 + max(box.row for box in boxes.values())
    figure = Figure(figsize=(5, 0.3 + ROW_INCHES * rows))
    axes = figure.subplots()
    axes.set(xlim=(0, 1), ylim=(-0.5, rows - 0.5))
    axes.set_axis_off()
    outlines = {}
    for key, box in boxes.items():
        look = {"boxstyle": "round,pad=0.4", "edgecolor": "#333333", **ROLES[box.role]}
        label = axes.text(box.x, box.row, box.text, ha="center", va="center", bbox=look)
        outlines[key] = label.get_bbox_patch()
    for key, box in boxes.items():
        for other in box.into:
            arrow = {
                "arrowstyle": "-|>",
                "color": "#333333",
                "patchA": outlines[key],
                "patchB": outlines[other],
            }
            axes.annotate("", boxes[other][:2], box[:2], arrowprops=arrow, zorder=4)
    used = [role for role in ROLES if any(box.role == role for box in boxes.values())]
    keys = [Patch(edgecolor="#333333", label=role, **ROLES[role]) for role in used]  # type: ignore[arg-type]
    figure.legend(handles=keys, loc="outside lower center", ncols=len(keys))
    return figure
