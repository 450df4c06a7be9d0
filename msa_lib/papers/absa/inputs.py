"""What the models read: a sentence's tree by name, and batches."""

from collections.abc import Callable, Sequence
from typing import Any

from msa_lib.data import english
from msa_lib.data.aspects import Aspects
from msa_lib.data.english import Dependencies
from msa_lib.data.pretrained import TextCoder
from msa_lib.data.words import words_of
from msa_lib.models.absa.batches import SpanBatcher, WordBatcher
from msa_lib.models.absa.graphs import left_chain, right_chain
from msa_lib.models.absa.mlp import MLPSettings

TreeMaker = Callable[[Sequence[Sequence[str]]], list[Dependencies]]

GIVEN_TREES: dict[str, TreeMaker] = {
    "parser": english.parse,
    "left": lambda sentences: [left_chain(len(words)) for words in sentences],
    "right": lambda sentences: [right_chain(len(words)) for words in sentences],
}
INDUCED_TREES = ("bert", "ft-bert", "roberta", "ft-roberta")
TREES = (*GIVEN_TREES, *INDUCED_TREES)


def trees_of(texts: Sequence[str], maker: TreeMaker) -> list[Dependencies]:
    distinct = list(dict.fromkeys(texts))
    trees = dict(zip(distinct, maker([words_of(text) for text in distinct]), strict=True))
    return [trees[text] for text in texts]


def make_batcher(
    aspects: Aspects, settings: Any, coder: TextCoder | None, makers: Callable[[str], TreeMaker]
) -> SpanBatcher | WordBatcher:
    if isinstance(settings, MLPSettings):
        assert coder is not None
        return SpanBatcher(aspects, coder)
    trees = trees_of(aspects.texts, makers(settings.trees))
    return WordBatcher(aspects, trees, coder or english.VECTORS[settings.vectors])
