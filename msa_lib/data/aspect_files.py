"""The readers of aspects: tables, SemEval-2014 XML, and three-line files with `$T$`."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from xml.etree import ElementTree

from msa_lib.data.aspects import POLARITIES, Aspect, Aspects
from msa_lib.data.cells import whole_number
from msa_lib.data.columns import Columns
from msa_lib.data.labels import row_labels
from msa_lib.data.splits import Found
from msa_lib.data.tables import Row, Source, Table, rows_by_split, tables_in
from msa_lib.data.text_files import read_text
from msa_lib.data.words import MAX_CHARACTERS, tidy
from msa_lib.errors import DataError

MAX_ASPECT_CHARACTERS = 200
MARK = "$T$"
OFFSET_SLACK = 3  # a table may count from 1, or have lost the spaces before its text

_CONFLICT = -2
_LABELS = {name: index for index, name in enumerate(POLARITIES)}
_LABELS |= {"-1": 0, "0": 1, "1": 2, "+1": 2, "conflict": _CONFLICT}


def locate(text: str, term: str, where: str, span: tuple[int, int] | None = None) -> Aspect:
    """Find an aspect: at `span`, at the first `$T$`, or as the one place where its term occurs."""
    term = term.strip()
    if len(text) > MAX_CHARACTERS or len(term) > MAX_ASPECT_CHARACTERS:
        raise DataError(
            f"{where}: the limits are {MAX_CHARACTERS:,} characters for a text and "
            f"{MAX_ASPECT_CHARACTERS} for an aspect."
        )
    if not term:
        raise DataError(f"{where}: the aspect is empty.")
    if span:
        if min(span) < 0 or text[slice(*span)].strip().lower() != term.lower():
            raise DataError(f"{where}: {term!r} is not at characters {span[0]} to {span[1]}.")
        return _tidied(text, *span)
    if MARK in text:
        start = text.index(MARK)
        return locate(text.replace(MARK, term), term, where, (start, start + len(term)))
    text, term = _tidied(text, 0, 0).text, _tidied(term, 0, 0).text
    whole_words = list(re.finditer(rf"(?<!\w){re.escape(term)}(?!\w)", text, re.I))
    found = whole_words or list(re.finditer(re.escape(term), text, re.I))
    if not found:
        raise DataError(f"{where}: the aspect {term!r} is not in its sentence.")
    if len(found) > 1:
        raise DataError(
            f"{where}: {term!r} occurs {len(found)} times. Write {MARK} for the one meant, or give "
            "its offset."
        )
    return _tidied(text, *found[0].span())


def _tidied(text: str, start: int, end: int) -> Aspect:
    """With the aspect's place moved to where it is in the tidy text."""
    length = len(tidy(text[start:end]))
    end = len(tidy(text[:end]))
    return Aspect(tidy(text), end - length, end)


def _label(text: str | None, where: str) -> int:
    label = _LABELS.get((text or "").strip().lower())
    if label is None:
        raise DataError(
            f"{where}: the label {(text or '')[:30]!r} is not a polarity's name, or -1, 0 or 1."
        )
    return label


def _three_line_rows(text: str, path: Path, need_labels: bool) -> Iterable[Aspect]:
    lines = [(n, line.strip()) for n, line in enumerate(text.split("\n"), 1) if line.strip()]
    for first in range(0, len(lines), 3):
        case = lines[first : first + 3]
        if len(case) < 3:
            raise DataError(
                f"{path}, line {case[0][0]}: a case is a sentence, aspect and label line."
            )
        (number, sentence), (_, term), (label_number, label) = case
        # The label is read first: a missing or extra line shows there most plainly.
        known = _label(label, f"{path}, line {label_number}") if need_labels or label != "?" else -1
        yield locate(sentence, term, f"{path}, line {number}")._replace(label=known)


def _xml_rows(text: str, path: Path, need_labels: bool) -> Iterable[Aspect]:
    try:
        root = ElementTree.fromstring(text.lstrip())
    except ElementTree.ParseError as error:
        raise DataError(f"{path} is not well-formed XML: {error}.") from error
    for number, sentence in enumerate(root.iter("sentence"), start=1):
        where = f"{path}, sentence {number} (id {sentence.get('id')})"
        for term in sentence.iter("aspectTerm"):
            span = None
            if "from" in term.attrib or "to" in term.attrib:
                try:
                    span = int(term.get("from", "")), int(term.get("to", ""))
                except ValueError:
                    raise DataError(f"{where}: `from` and `to` must be whole numbers.") from None
            aspect = locate(sentence.findtext("text", ""), term.get("term", ""), where, span)
            yield aspect._replace(label=_label(term.get("polarity"), where) if need_labels else -1)


def is_xml(text: str) -> bool:
    return re.match(r"\s*<(\?xml|!--|!DOCTYPE|sentences?\b)", text) is not None


def read_aspects(path: Path, need_labels: bool = True) -> Aspects:
    text = read_text(path)
    rows = list(
        _xml_rows(text, path, need_labels)
        if is_xml(text)
        else _three_line_rows(text, path, need_labels)
    )
    kept = tuple(row for row in rows if row.label != _CONFLICT or not need_labels)
    if not kept:
        raise DataError(f"{path} has no aspects.")
    return Aspects(kept, left_out=len(rows) - len(kept))


def aspect_in(row: Row) -> Aspect:
    text, term = row.filled("text"), row.filled("aspect")
    if not (cell := row.cells.get("start") or row.cells.get("from")) or MARK in text:
        return locate(text, term, row.where)
    given = whole_number(cell, f"{row.where}: start")
    nearby = range(given, max(given - OFFSET_SLACK - 1, -1), -1)
    start = next((k for k in nearby if text[k : k + len(term)].lower() == term.lower()), given)
    if cell := row.cells.get("end") or row.cells.get("to"):
        length = whole_number(cell, f"{row.where}: end") - given
        if abs(length - len(term)) > 1:  # the last character may count
            raise DataError(f"{row.where}: {term!r} is not at characters {given} to {cell}.")
    return locate(text, term, row.where, (start, start + len(term)))


def _read_tables(tables: Mapping[str, Table]) -> Found:
    rows = rows_by_split(
        {k: table.needing("aspect").needing("label") for k, table in tables.items()}
    )
    given = {split: Aspects.of(map(aspect_in, each)) for split, each in rows.items()}
    ids, classes = row_labels(rows)
    return Found({split: given[split].with_labels(ids[split], classes) for split in rows})


def read_aspect_files(files: Mapping[str, Source], columns: Columns) -> Found:
    if tables := tables_in(files, columns):
        return _read_tables(tables)
    given = {split: read_aspects(file) for split, file in files.items()}
    labels = set(given["train"].label_names)
    if not {"negative", "positive"} <= labels:
        # Labels of 0 and 1 would pass for neutral and positive.
        raise DataError(
            f"{files['train']} has only {' and '.join(sorted(labels))} aspects. Training needs "
            "negative (-1) and positive (1) ones; 0 is neutral."
        )
    notes = [
        f"{aspects.left_out} aspects of {files[split].name} are labelled conflict, and left out."
        for split, aspects in given.items()
        if aspects.left_out
    ]
    return Found(given, tuple(notes))
