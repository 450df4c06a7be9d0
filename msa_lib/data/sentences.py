"""Binary trees for plain English sentences, from a parser's dependencies."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from msa_lib.data import english
from msa_lib.data.english import Dependencies
from msa_lib.data.forest import UNLABELLED, Forest
from msa_lib.data.labels import row_labels
from msa_lib.data.splits import Found
from msa_lib.data.tables import Row, Table, rows_by_split
from msa_lib.data.words import check_length, tidy

# As in the treebank: "well-made", "is n't", "it 's", "2.5", "Mr." and "..." have one node a word.
_WORD = re.compile(
    r"(?:mrs?|ms|dr|st|vs|jr)\.|(?:[a-z]\.){2,}|\w+(?=n't\b)|n't\b|'(?:s|re|ve|ll|d|m)\b"
    r"|\d+(?:[.,:]\d+)+|\w+(?:[-/]\w+)*|\.\.\.|--|``|''|\S",
    re.I,
)
_PLAIN = str.maketrans(
    {"\u2018": "`", "\u2019": "'", "\u201c": "``", "\u201d": "''", "\u2014": "--", "\u2026": "..."}
)
_AUXILIARIES = ("aux", "auxpass", "neg")


def treebank_words(text: str) -> list[str]:
    opened = re.sub(r'(?<![^\s(])"(?=\S)', "``", tidy(text).translate(_PLAIN))
    return _WORD.findall(opened.replace('"', "''"))


def gap_keys(tree: Dependencies) -> list[tuple[int, int, int]]:
    """For each gap between two words, a key. A phrase is split at its gap with the least.

    A word takes its dependents on the right, nearest first, then those on its left. A clause that
    is joined on, and the closing mark, come last.
    """
    heads, relations = tree.heads, tree.relations or []
    paths = [_path_to(word, heads) for word in range(len(heads))]
    keys = []
    for gap in range(len(heads) - 1):
        left, right = paths[gap], paths[gap + 1]
        shared = sum(a == b for a, b in zip(left, right, strict=False))
        head = left[shared - 1] if shared else -1
        if gap >= head:
            keys.append((shared, 1 - 2 * _ends_clause(head, gap, heads, relations), -gap))
        else:
            is_within_verb = relations[gap] in _AUXILIARIES and relations[gap + 1] == "neg"
            keys.append((shared, 2 * is_within_verb, gap))
    return keys


def _path_to(word: int, heads: Sequence[int]) -> list[int]:
    path = [word]
    while heads[path[-1]] >= 0:
        path.append(heads[path[-1]])
    return path[::-1]


def _ends_clause(head: int, gap: int, heads: Sequence[int], relations: Sequence[str]) -> bool:
    """Whether the head has a second clause, with only marks and conjunctions from here to it."""
    later = [word for word in range(head + 1, len(heads)) if heads[word] == head]
    subjects = {heads[k] for k, relation in enumerate(relations) if relation.startswith("nsubj")}
    clauses = [word for word in later if relations[word] == "conj" and word in subjects]
    between = [word for word in later if clauses and gap < word < clauses[0]]
    return bool(clauses) and all(relations[word] in ("punct", "cc") for word in between)


def binary_shape(keys: Sequence[tuple[int, ...]]) -> list[tuple[int, int]]:
    """The length and height of each node, with children before their parent."""
    nodes, stack = [], []
    gaps: list[tuple[int, ...]] = []
    for key in [*keys, (-1,)]:
        nodes.append((1, 0))
        stack.append((1, 0))
        while gaps and gaps[-1] > key:
            gaps.pop()
            right, left = stack.pop(), stack.pop()
            stack.append((left[0] + right[0], 1 + max(left[1], right[1])))
            nodes.append(stack[-1])
        gaps.append(key)
    return nodes


def parse_sentences(texts: Sequence[str]) -> Forest:
    """No text may be empty. One of several sentences gets one tree."""
    sentences = [treebank_words(text) for text in texts]
    return _forest(sentences, map(gap_keys, english.parse(sentences)))


def chained_sentences(texts: Sequence[str]) -> Forest:
    """With no parser, for a model that reads only the words."""
    sentences = [treebank_words(text) for text in texts]
    return _forest(sentences, ([(gap,) for gap in range(len(words) - 1)] for words in sentences))


def _forest(sentences: Sequence[list[str]], keys: Iterable[Sequence[tuple[int, ...]]]) -> Forest:
    nodes = [node for gaps in keys for node in binary_shape(gaps)]
    lengths, heights = np.array(nodes, dtype=np.int64).reshape(-1, 2).T
    return Forest(
        words=np.array([word for words in sentences for word in words], dtype=object),
        labels=np.full(len(nodes), UNLABELLED),
        lengths=lengths,
        heights=heights,
        roots=np.cumsum([2 * len(words) - 1 for words in sentences], dtype=np.int64) - 1,
    )


def _text(row: Row) -> str:
    return check_length(row.filled("text"), row.where)


def read_sentence_tables(tables: Mapping[str, Table]) -> Found:
    rows = rows_by_split({split: table.needing("label") for split, table in tables.items()})
    texts = {split: list(map(_text, each)) for split, each in rows.items()}
    ids, classes = row_labels(rows)
    return Found({k: parse_sentences(texts[k]).with_labels(ids[k], classes) for k in rows})
