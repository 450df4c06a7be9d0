"""The four kinds of data in one form: passages of tokens, with the targets in them."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from msa_lib.data.aspects import Aspects, overlapping
from msa_lib.data.dialogues import Dialogues
from msa_lib.data.forest import Forest
from msa_lib.data.multimodal.utterances import Utterances
from msa_lib.data.pretrained import TextCoder, window
from msa_lib.data.splits import Examples
from msa_lib.data.words import tidy
from msa_lib.models.absa.batches import SpanBatcher
from msa_lib.models.modern.modern import ModernSettings

CONTEXT_TOKENS = 256  # of a passage of several turns
REPEATED_TURNS = 3  # with which a long dialogue's next passage starts

_CLINGS = re.compile(r"n't|'(s|re|ve|ll|d|m)?|[.,;:!?%)]|\.\.\.|''", re.I)  # to the word before
_OPENS = ("(", "$", "`", "``")
_WRITTEN = {"``": '"', "''": '"', "`": "'"}


class Passage(NamedTuple):
    ids: np.ndarray  # (tokens,)
    targets: dict[int, np.ndarray]  # the tokens of each, by its place in the data
    turns: np.ndarray | None = None  # (tokens,)


def passages_of(
    examples: Examples, coder: TextCoder, settings: ModernSettings, can_mask: bool
) -> list[Passage]:
    """`can_mask` says whether the encoder can hide later turns, so that turns share a passage."""
    if isinstance(examples, Forest):
        return list(tree_passages(examples, coder, with_phrases=False))
    if isinstance(examples, Aspects):
        return [Passage(*each) for each in SpanBatcher(examples, coder).passes]
    assert isinstance(examples, Dialogues | Utterances)
    talks = list(_talks(examples, settings))
    pieces = iter(coder.pieces([text for talk in talks for text, _ in talk]))
    coded = [[(next(pieces).ids, place) for _, place in talk] for talk in talks]
    return [passage for talk in coded for passage in _cut(talk, coder.max_tokens, can_mask)]


def written(words: Sequence[str]) -> tuple[str, np.ndarray]:
    """A treebank's words as people write them, and (words, 2) where each is."""
    text, spans = "", []
    for before, word in zip(["(", *words], words, strict=False):
        text += "" if before in _OPENS or _CLINGS.fullmatch(word) else " "
        shown = _WRITTEN.get(word, word.replace("\\", "") or word)
        spans.append((len(text), len(text) + len(shown)))
        text += shown
    return text, np.array(spans)


def tree_passages(forest: Forest, coder: TextCoder, with_phrases: bool) -> Iterator[Passage]:
    """A place is a tree's number. With phrases, it is a node's."""
    firsts, roots = forest.starts[forest.roots], forest.roots
    sentences = [written(words.tolist()) for words in np.split(forest.words, firsts[1:])]
    coded = coder.pieces([text for text, _ in sentences])
    for tree, ((_, spans), whole) in enumerate(zip(sentences, coded, strict=True)):
        ids, covers = window(whole, np.arange(len(whole.ids)) == 1, coder.max_tokens)
        targets = {int(roots[tree]) if with_phrases else tree: np.arange(1, len(ids))}
        for node in range(roots[tree] + 2 - 2 * len(spans), roots[tree]) if with_phrases else ():
            first = forest.starts[node] - firsts[tree]
            inside = overlapping(
                covers, spans[first, 0], spans[first + forest.lengths[node] - 1, 1]
            )
            targets |= {node: np.flatnonzero(inside)} if inside.any() else {}
        yield Passage(ids, targets)


def _talks(
    examples: Dialogues | Utterances, settings: ModernSettings
) -> Iterator[list[tuple[str, int | None]]]:
    """Runs of texts that may see the earlier ones. Each has its place, if it is a target."""
    if isinstance(examples, Dialogues):
        said = [(turn.speaker, tidy(turn.text)) for turn in examples.turns]
        places = {turn: place for place, turn in enumerate(examples.targets.tolist())}
        runs = np.split(np.arange(len(said)), examples.starts[1:])
    else:
        said = list(zip((row.speaker for row in examples.rows), examples.spoken(), strict=True))
        places, runs = {k: k for k in range(len(said))}, examples.videos
    texts = [f"{who}: {text}" if who and settings.speakers else text for who, text in said]
    has_context = settings.context if isinstance(examples, Dialogues) else settings.neighbours
    for run in runs if has_context else np.arange(len(said))[:, None]:
        yield [(texts[k], places.get(k)) for k in run.tolist()]


def _cut(
    talk: Sequence[tuple[np.ndarray, int | None]], limit: int, can_mask: bool
) -> Iterator[Passage]:
    """A start token, then each turn and an end token. Where a cut falls never depends on later
    turns. A turn over the encoder's limit is read from its start.
    """
    turns = [np.append(ids[1:-1][: limit - 2], ids[-1]) for ids, _ in talk]
    room, new = min(CONTEXT_TOKENS, limit) - 1, 0
    before = np.cumsum([0, *map(len, turns)])  # (turns + 1,) in tokens
    while new < len(turns):
        fitting = np.searchsorted(before, before[new + 1] - room)
        first = min(max(new - REPEATED_TURNS, fitting), new)
        last_end = np.searchsorted(before, before[first] + room, side="right") - 1
        end = max(last_end, new + 1) if can_mask else new + 1
        targets = {
            place: np.arange(before[k], before[k + 1]) - before[first] + 1
            for k in range(new, end)
            if (place := talk[k][1]) is not None
        }
        numbers = np.append(0, np.repeat(np.arange(end - first), np.diff(before[first : end + 1])))
        if targets:
            ids = np.concatenate([talk[0][0][:1], *turns[first:end]])
            yield Passage(ids, targets, numbers if can_mask and end - first > 1 else None)
        new = end
