"""Opening users' text files, and finding the splits of a folder."""

from pathlib import Path

from msa_lib.errors import DataError

MAX_FILE_BYTES = 100_000_000
SPLIT_NAMES = {
    "train": ("train", "training"),
    "validation": ("dev", "val", "valid", "validation"),
    "test": ("test",),
}


def read_text(path: Path) -> str:
    """The text of a UTF-8 file, with or without a byte-order mark."""
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise DataError(f"{path} is over the limit of {MAX_FILE_BYTES // 10**6} MB a file.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: not UTF-8 text. Save the file as UTF-8.") from error


def split_files(path: Path) -> dict[str, Path]:
    """The file of each split that is present. A lone file is all training data."""
    if not path.is_dir():
        return {"train": path}
    found: dict[str, Path] = {}
    for file in sorted(path.iterdir()):
        if file.name.startswith(".") or not file.is_file():
            continue
        # `sst_train.txt` and `Train.ptb` both count: a split passed over would be cut anew.
        parts = set("".join(c if c.isalpha() else " " for c in file.name.lower()).split())
        splits = [split for split, names in SPLIT_NAMES.items() if parts.intersection(names)]
        if len(splits) > 1:
            raise DataError(f"{file} is named like both the {splits[0]} and {splits[1]} split.")
        for split in splits:
            if split in found:
                raise DataError(f"{found[split]} and {file} both look like the {split} split.")
            found[split] = file
    if "train" not in found:
        raise DataError(f"{path} has no training file. Name the files train, dev and test.")
    return found
