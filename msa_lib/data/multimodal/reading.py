"""What the readers share."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from msa_lib.data.multimodal.utterances import EMOTIONS, Utterance, features
from msa_lib.data.pickles import MAX_BYTES
from msa_lib.errors import DataError


@contextmanager
def laid_out_as(layout: str, path: Path) -> Iterator[None]:
    """Content of the wrong shape becomes a message."""
    try:
        yield
    except (AttributeError, IndexError, KeyError, OSError, TypeError, ValueError) as error:
        raise DataError(f"{path} is not laid out like {layout}: {error!r}.") from error


def check_size(size: int, where: object) -> None:
    if size > MAX_BYTES:
        raise DataError(f"{where} is over the limit of {MAX_BYTES // 10**9} GB.")


def as_text(value: Any) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def sentence(words: Any) -> str:
    """A text that splits into as many words as were given."""
    return " ".join("".join(as_text(word).split()) or "_" for word in words)


def video_and_clip(name: Any) -> tuple[str, int]:
    """From `video$_$3`, or the SDK's `video[2]`. Any other name is a video of one clip."""
    if match := re.fullmatch(r"(.+)(?:\$_\$(\d+)|\[(\d+)\])", as_text(name)):
        return match[1], int(match[2]) if match[2] else int(match[3]) + 1
    return as_text(name), 1


def with_label(row: Utterance, value: Any) -> Utterance:
    """`value` is one number, or MOSEI's score and six emotions."""
    numbers = np.asarray(value, dtype=float).ravel().round(6)
    if len(numbers) not in (1, 1 + len(EMOTIONS)) or not np.isfinite(numbers[0]):
        raise ValueError(f"the label of {row.id} is {numbers[:10]}, not a score")
    return row._replace(label=str(numbers[0]), emotions=tuple(numbers[1:].tolist()))


def unpadded(arrays: Mapping[str, Any]) -> dict[str, list[np.ndarray]]:
    """Each (utterances, steps, width) without the steps of zeros at either end.

    Streams that are padded to one length are cut alike, and so stay aligned. An utterance that
    has only zeros in one of them lacks that stream.
    """
    values = {name: features(array) for name, array in arrays.items()}
    is_used: dict[str, Any] = {name: array.any(axis=2) for name, array in values.items()}
    are_aligned = len({used.shape for used in is_used.values()}) == 1
    found = {}
    for name, array in values.items():
        array[~is_used[name].any(axis=1)] = np.nan
        used: Any = np.any(list(is_used.values()), axis=0) if are_aligned else is_used[name]
        starts, ends = used.argmax(axis=1), used.shape[1] - used[:, ::-1].argmax(axis=1)
        spans = zip(array, starts, ends * used.any(axis=1), strict=True)
        found[name] = [steps[start:end] for steps, start, end in spans]
    return found
