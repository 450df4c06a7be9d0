"""Splitting English text into words."""

import re
import unicodedata

import numpy as np

from msa_lib.errors import DataError

MAX_CHARACTERS = 10_000  # of a sentence, turn or utterance

# Close to the parser's own splitting: "is", "n't", "it", "'s", "2.5", and each other mark alone.
_WORD = re.compile(
    r"\w+(?=n['\u2019]t\b)|n['\u2019]t\b|['\u2019](?:s|re|ve|ll|d|m)\b|\d+(?:[.,]\d+)+|\w+|\S", re.I
)


def check_length(text: str, where: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise DataError(f"{where}: the text is over the limit of {MAX_CHARACTERS:,} characters.")
    return text


def tidy(text: str) -> str:
    """With plain single spaces and composed accents, which is what encoders were trained on."""
    return " ".join(unicodedata.normalize("NFC", text).split())


def word_spans(text: str) -> np.ndarray:
    """(words, 2) where each word starts and ends."""
    return np.array([match.span() for match in _WORD.finditer(text)], dtype=int).reshape(-1, 2)


def words_of(text: str) -> list[str]:
    return _WORD.findall(text)
