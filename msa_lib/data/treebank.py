"""The readers of trees: files of bracketed ones, and tables of sentences to be parsed."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from msa_lib.data.brackets import Malformed, read_forest
from msa_lib.data.columns import Columns
from msa_lib.data.forest import NEUTRAL, Forest
from msa_lib.data.sentences import read_sentence_tables
from msa_lib.data.splits import Found
from msa_lib.data.tables import Source, tables_in
from msa_lib.data.text_files import read_lines
from msa_lib.errors import DataError

TREES_AT_ONCE = 512

_OPENING = re.compile(r"\(\s*(\(|\d\s|\d?$)")


def is_tree(text: str) -> bool:
    """Whether it is meant as one, well formed or not."""
    text = text.strip()
    return text[:1] + text[-1:] == "[]" or (text.endswith(")") and bool(_OPENING.match(text)))


def tree_texts(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """A file's trees with their first lines. A labelled one may go on over indented lines."""
    first = depth = 0
    parts: list[str] = []
    for number, line in enumerate(lines, start=1):
        if not line.strip():
            continue
        # A line at the margin starts a tree, so a missing bracket is not blamed on the next one.
        if depth <= 0 or line[0] not in " \t)":
            if parts:
                yield first, " ".join(parts)
            first, parts, depth = number, [], 0
        parts.append(line.strip())
        depth += line.count("(") - line.count(")") if _OPENING.match(parts[0]) else 0
    if parts:
        yield first, " ".join(parts)


def parse_trees(
    trees: Iterable[str] | Mapping[int, str], source: str = "input, line", need_labels: bool = False
) -> Forest:
    """One tree from each string. A mapping gives their line numbers, for error messages."""
    numbered = dict(trees) if isinstance(trees, Mapping) else dict(enumerate(trees, start=1))
    lines, forests = list(numbered), []
    texts = [unicodedata.normalize("NFC", str(text)).strip() for text in numbered.values()]
    for line, text in zip(lines, texts, strict=True):
        if not text.startswith("(" if need_labels else ("(", "[")):
            example = "(1 (2 not) (3 good))" if need_labels else "[it [is [not good]]]"
            raise DataError(
                f"{source} {line}: expected a tree like {example}, found {text[:30]!r}."
            )
    for first in range(0, len(texts), TREES_AT_ONCE):
        try:
            forests.append(read_forest(texts[first : first + TREES_AT_ONCE]))
        except Malformed as error:
            index, fault = error.args
            raise DataError(f"{source} {lines[first + index]}: {fault}.") from None
    return Forest.joined(forests)


def read_treebank(path: Path) -> Forest:
    forest = parse_trees(dict(tree_texts(read_lines(path))), f"{path}, line", need_labels=True)
    if not len(forest):
        raise DataError(f"{path} has no trees.")
    return forest


def read_tree_files(files: Mapping[str, Source], columns: Columns) -> Found:
    if tables := tables_in(files, columns):
        return read_sentence_tables(tables)
    path = files["train"]
    forests = {split: read_treebank(file) for split, file in files.items()}
    labels = forests["train"].labels
    if labels.min() >= NEUTRAL or labels.max() <= NEUTRAL:
        # 0/1 or 0/1/2 labels would pass for shades of negative.
        raise DataError(
            f"{path}: the training labels run from {labels.min()} to {labels.max()}. They must "
            "use 0 and 1 for negative, 2 for neutral, and 3 and 4 for positive."
        )
    return Found(forests)
