"""Opening users' text files, and finding the splits of a folder."""

import re
from collections.abc import Iterator
from pathlib import Path

from msa_lib.errors import DataError

MAX_FILE_BYTES = 10**9  # of a file that is held in memory
MAX_STREAMED_BYTES = 50 * 10**9
MAX_LINE = 10**7  # characters
SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("dev", "val", "valid", "validation"),
    "test": ("test", "testing"),
}
SPLIT_OF = {name: split for split, names in SPLIT_NAMES.items() for name in names}

# Any bytes pass for Windows-1252. These are another alphabet's, or damaged UTF-8.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\x80-\xff]{6}|[\xc2\xc3][\xa0-\xbf]|\xe2\x80")


def check_size(path: Path, limit: int, size: int | None = None) -> None:
    try:
        size = path.stat().st_size if size is None else size
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    if size > limit:
        raise DataError(f"{path} is over the limit of {limit // 10**9} GB a file.")


def _encoding(path: Path) -> str:
    from bs4 import UnicodeDammit

    with path.open("rb") as file:
        blocks = iter(lambda: file.read(2**20) + file.readline(MAX_LINE), b"")
        sample = next((block for block in blocks if not block.isascii()), b"ascii")
    sample += b"\0" * (len(sample) % 2)  # a block can end within a line end of UTF-16
    found = UnicodeDammit(sample, user_encodings=["utf-8", "cp1252"]).original_encoding or ""
    if not found.startswith("utf") and (found != "cp1252" or _NOT_WESTERN.search(sample)):
        raise UnicodeError
    return found


def read_lines(path: Path, limit: int = MAX_FILE_BYTES) -> Iterator[str]:
    """Of a file in UTF-8, UTF-16 or Windows-1252. Any line end becomes "\\n"."""
    check_size(path, limit)
    try:
        with path.open(encoding=_encoding(path)) as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE), ""), start=1):
                if len(line) == MAX_LINE:
                    raise DataError(f"{path}, line {number}: over {MAX_LINE:,} characters.")
                if "\0" in line:
                    raise DataError(f"{path}, line {number}: a NUL byte. Save it as UTF-8 text.")
                yield line.removeprefix("\ufeff")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeError as error:
        raise DataError(
            f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."
        ) from error


def read_text(path: Path) -> str:
    return "".join(read_lines(path))


def files_in(folder: Path) -> dict[str, Path]:
    """By name in lower case, without hidden files or those that mark a workbook as open."""
    visible = (file for file in sorted(folder.iterdir()) if not file.name.startswith((".", "~$")))
    return {file.name.lower(): file for file in visible if file.is_file()}


def split_files(path: Path) -> dict[str, Path]:
    """The file of each split that is present. A lone file is all training data."""
    if not path.is_dir():
        return {"train": path}
    found: dict[str, Path] = {}
    files = list(files_in(path).values())
    for file in files:
        # `sst_train.txt` and `Train.ptb` both count: a split passed over would be cut anew.
        parts = set("".join(c if c.isalpha() else " " for c in file.name.lower()).split())
        splits = [split for split, names in SPLIT_NAMES.items() if parts.intersection(names)]
        if len(splits) > 1:
            raise DataError(f"{file} is named like both the {splits[0]} and {splits[1]} split.")
        for split in splits:
            if split in found:
                raise DataError(f"{found[split]} and {file} both look like the {split} split.")
            found[split] = file
    if not found and len(files) == 1:
        return {"train": files[0]}
    if "train" not in found:
        raise DataError(f"{path} has no training file. Name the files train, dev and test.")
    return found
