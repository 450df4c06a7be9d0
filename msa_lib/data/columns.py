"""The names of columns, and the `columns` parameter that gives ours to a user's."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from msa_lib.errors import SettingError

FEATURES = ("audio", "visual")  # each stands for many columns
COLUMNS = (
    *("text", "label", "split", "tree", "aspect", "start", "end"),
    *("dialogue_id", "utterance_id", "speaker", "video_id", "clip_id", *FEATURES),
)

Columns = Mapping[str, str]  # our name -> the file's


def plain_name(written: str) -> str:
    """In lower case, with "_" between words."""
    name = unicodedata.normalize("NFKC", written).strip().strip('"').strip()
    return re.sub(r"[\s-]+", "_", name.lower())


def parse_columns(given: str | Columns | None) -> dict[str, str]:
    """From a mapping, or from "text=Review,label=Stars,audio=mfcc*"."""
    if isinstance(given, Mapping):
        pairs = [[str(ours), str(theirs)] for ours, theirs in given.items()]
    else:
        pairs = [re.split("[=:]", part, maxsplit=1) for part in str(given or "").split(",") if part]
    found: dict[str, str] = {}
    for ours, *theirs in (map(plain_name, pair) for pair in pairs):
        ours = ours.removesuffix("_*")
        if ours not in COLUMNS or not any(theirs) or ours in found or theirs[0] in found.values():
            raise SettingError(
                f"columns must be like text=Review,label=Stars, not {given!r}. Before each = goes "
                f"one of: {', '.join(COLUMNS)}. No name may come twice."
            )
        found[ours] = theirs[0]
    return found


def missing_from(names: Sequence[str], columns: Columns) -> list[str]:
    """The user's names that match none of `names`."""
    return [theirs for theirs in columns.values() if not any(_is(n, theirs) for n in names)]


def renamed(names: Sequence[str], columns: Columns) -> list[str]:
    """A column whose name is given to another loses it."""
    absent = missing_from(names, columns)
    used = {ours: theirs for ours, theirs in columns.items() if theirs not in absent}

    def rename(name: str) -> str:
        for ours, theirs in used.items():
            if _is(name, theirs):
                return f"{ours}_{name}" if ours in FEATURES else ours
        return "" if name in used or name.partition("_")[0] in used.keys() & FEATURES else name

    return list(map(rename, names)) if used else list(names)


def _is(name: str, pattern: str) -> bool:
    return name == pattern or ("*" in pattern and fnmatchcase(name, pattern))


def feature_columns(names: Sequence[str]) -> dict[str, list[str]]:
    """Sorted by name, so that the columns' order does not matter."""
    found = {
        modality: sorted((name for name in names if name.startswith(f"{modality}_")), key=natural)
        for modality in FEATURES
    }
    return {modality: columns for modality, columns in found.items() if columns}


def natural(name: str) -> list[str]:
    """A key that sorts the numbers within names by value."""
    return [part.zfill(9) if part.isdecimal() else part for part in re.split(r"(\d+)", name)]
