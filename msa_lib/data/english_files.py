"""Where spaCy's English model is: installed, in the cache, in a saved model, or still to fetch."""

import hashlib
import os
import shutil
import tempfile
import zipfile
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from msa_lib.data.download import RemoteFile, fetch
from msa_lib.errors import DataError
from msa_lib.files import cache_folder, replacing

MODEL, VERSION = "en_core_web_lg", "3.8.0"
NAME = f"{MODEL}-{VERSION}"
ARCHIVE = RemoteFile(
    f"spacy/{NAME}-py3-none-any.whl",
    f"https://github.com/explosion/spacy-models/releases/download/{NAME}/{NAME}-py3-none-any.whl",
    "293e9547a655b25499198ab15a525b05b9407a75f10255e405e8c3854329ab63",
)
# All that is read of it, and its terms.
FILES = (
    *("LICENSE", "LICENSES_SOURCES", "config.cfg", "meta.json", "tokenizer"),
    *("parser/cfg", "parser/model", "parser/moves", "tok2vec/cfg", "tok2vec/model"),
    *(f"vocab/{name}" for name in ("key2row", "lookups.bin", "strings.json", "vectors")),
    "vocab/vectors.cfg",
)
CHECKSUM = "0a22e18cfa5148f551dd02f7684710645a55bd2a96c2e97e0eb8989d1ef722ff"

_carried: list[Path] = []


def offer(model_folder: Path) -> None:
    """Say that a saved model may carry a copy."""
    _carried.append(model_folder / NAME)


def at_hand() -> Path | None:
    package = find_spec(MODEL)
    installed = [Path(package.origin).parent / NAME] if package and package.origin else []
    for place in [*installed, cache_folder() / "data" / "spacy" / NAME]:
        if place.is_dir():
            return place
    # spaCy does what a model's config says, so a stranger's copy must be the very same.
    return next((place for place in reversed(_carried) if _is_genuine(place)), None)


def folder() -> Path:
    return at_hand() or _fetched()


def carry_in(model_folder: Path) -> None:
    """By links where the disk allows, which take no space."""
    source = folder()
    for name in FILES:
        with replacing(model_folder / NAME / name) as partial:
            try:
                os.link(source / name, partial)
            except OSError:
                shutil.copyfile(source / name, partial)


def checksum(place: Path) -> str:
    digest = hashlib.sha256()
    for name in FILES:
        with (place / name).open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _is_genuine(place: Path) -> bool:
    files = {file for file in place.rglob("*") if file.is_file() and file.name[0] != "."}
    return files == {place / name for name in FILES} and checksum(place) == CHECKSUM


def _fetched() -> Path:
    target = cache_folder() / "data" / "spacy" / NAME
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(".unpacking.lock")):
        if target.is_dir():  # another process fetched it while we waited
            return target
        try:
            wheel = fetch(ARCHIVE, f"run `python -m spacy download {MODEL}`")
        except DataError as error:
            raise DataError(f"Parsing and GloVe vectors need spaCy's {MODEL}. {error}") from error
        with (
            zipfile.ZipFile(wheel) as archive,
            tempfile.TemporaryDirectory(dir=target.parent) as to,
        ):
            archive.extractall(to, [f"{MODEL}/{NAME}/{name}" for name in FILES])
            Path(to, MODEL, NAME).rename(target)
        wheel.unlink()
    return target
