"""Commonsense links between words, and each word's valence and arousal."""

import gzip
import json
import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.sheets import separated_records
from msa_lib.data.tables import Table, find_table
from msa_lib.data.text_files import MAX_FILE_BYTES
from msa_lib.errors import DataError

Links = dict[tuple[str, str], float]  # two words in alphabetical order -> confidence
Norms = dict[str, tuple[float, float]]  # word -> valence and arousal, from 0 to 1
_Link = tuple[str, str, float]

MIN_CONFIDENCE = 1.0
MAX_LINE_BYTES = 1_000_000

_STOP_WORDS = """a about after all also am an and any are as at be because been before being both
but by can could did do does doing each for from had has have having he her here hers herself him
himself his how i if in into is it its itself just me more most my myself no nor not now of off on
once only or other our ours out over own same she should so some such than that the their theirs
them then there these they this those through to too under until up us very was we were what when
where which while who whom why will with would you your yours yourself"""
STOP_WORDS = frozenset(_STOP_WORDS.split())

# The start of a line of ConceptNet's assertions: its id, its relation, and two English terms.
_ENGLISH = re.compile(rb"[^\t]*\t[^\t]*\t/c/en/([^/\t]+)[^\t]*\t/c/en/([^/\t]+)[^\t]*\t")


def bundled_links(words: Iterable[str]) -> Links:
    """The catalogue's extracts. Each has its own scale, so each is divided by its median."""
    known, files = _linkable(words), CATALOGUE["conceptnet"].fetch()
    with gzip.open(files.pop("triples"), "rt", encoding="utf-8") as file:
        triples = [(a, b, float(weight)) for _, a, b, weight in (row.split("\t") for row in file)]
    lists = [
        (word, concept, weight)
        for path in files.values()
        for word, concepts in json.loads(path.read_bytes()).items()
        for concept, weight in concepts
    ]
    scaled = []
    for source in (triples, lists):
        confident = [link for link in source if link[2] >= MIN_CONFIDENCE]
        median = float(np.median([weight for *_, weight in confident]))
        scaled += [(a.lower(), b.lower(), weight / median) for a, b, weight in confident]
    return _strongest(scaled, known)


def read_assertions(path: Path, words: Iterable[str]) -> Links:
    """The links among `words` in ConceptNet's assertions file, plain or gzipped, line by line."""
    known = _linkable(words)
    try:
        links = _strongest(_assertions(path, known), known)
    except (OSError, EOFError) as error:
        raise DataError(f"Cannot read {path}: {error}.") from error
    if not links:
        raise DataError(f"{path} has no English assertion that links two of the training words.")
    return links


def _assertions(path: Path, known: Container[str]) -> Iterator[_Link]:
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_BYTES), b""), start=1):
            try:
                if match := _ENGLISH.match(line):
                    a, b = match[1].decode(), match[2].decode()
                    if a in known and b in known:
                        weight = float(json.loads(line[match.end() :])["weight"])
                        if MIN_CONFIDENCE <= weight < math.inf:
                            yield a, b, weight
                elif line.count(b"\t") != 4 and line.strip():
                    raise ValueError("it does not have five tab-separated cells")
            except (KeyError, TypeError, ValueError) as error:
                raise DataError(
                    f"{path}, line {number}: not a ConceptNet assertion ({error})."
                ) from error


def _linkable(words: Iterable[str]) -> set[str]:
    return {word for word in words if word.isalpha()} - STOP_WORDS


def _strongest(links: Iterable[_Link], known: Container[str]) -> Links:
    best: Links = {}
    for a, b, weight in links:
        if a != b and a in known and b in known:
            pair = (a, b) if a < b else (b, a)
            best[pair] = max(weight, best.get(pair, 0.0))
    return best


def read_norms(path: Path) -> Norms:
    """NRC-VAD (version 1, from 0 to 1; version 2, from -1 to 1) or Warriner's norms (1 to 9)."""
    usual = ["word", "valence", "arousal", "dominance"]
    table = find_table(path, lambda names: bool(names & {"valence", "v.mean.sum"})) or Table(
        str(path), usual, usual, partial(separated_records, path, "\t", 0, MAX_FILE_BYTES)
    )
    choices = (("word", "term"), ("valence", "v.mean.sum"), ("arousal", "a.mean.sum"))
    columns = [next((name for name in names if name in table.names), None) for names in choices]
    word, valence, arousal = columns
    if not (word and valence and arousal):
        raise DataError(f"{path} needs the columns Word, Valence and Arousal.")
    words, values = [], []
    for row in table.rows():
        try:
            pair = [float(row.cells[name].replace(",", ".")) for name in (valence, arousal)]
        except ValueError:
            pair = [math.nan]
        if not (row.cells[word] and all(map(math.isfinite, pair))):
            raise DataError(f"{path}, line {row.line}: expected a word and two numbers.")
        values.append(pair)
        words.append(row.cells[word])
    scaled = _to_unit_scale(np.array(values), path)
    # Where a word is listed with a capital too, the one in lower case wins.
    order = sorted(range(len(words)), key=lambda index: words[index].islower())
    return {words[index].lower(): (scaled[index, 0], scaled[index, 1]) for index in order}


def _to_unit_scale(values: np.ndarray, path: Path) -> np.ndarray:
    for low, high in ((0, 1), (-1, 1), (1, 9)):
        if values.size and low <= values.min() and values.max() <= high:
            return (values - low) / (high - low)
    raise DataError(f"{path} has no ratings that run from 0 to 1, -1 to 1, or 1 to 9.")


def affectiveness(words: Sequence[str], norms: Norms) -> np.ndarray:
    """(words,) || [V - 1/2, A / 2] ||, scaled to [0, 1] over the lexicon; NaN where it has none."""
    import snowballstemmer

    raw = {word: math.hypot(v - 0.5, a / 2) for word, (v, a) in norms.items()}
    low, high = min(raw.values()), max(raw.values())
    stems = snowballstemmer.stemmer("porter").stemWords(words)
    found = [raw.get(word, raw.get(stem, np.nan)) for word, stem in zip(words, stems, strict=True)]
    return (np.array(found) - low) / (high - low or 1)
