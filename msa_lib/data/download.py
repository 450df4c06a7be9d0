"""Fetching one file into the cache, from its origin or the mirror."""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

import pooch
from filelock import FileLock

from msa_lib.errors import DataError
from msa_lib.files import cache_folder, replacing
from msa_lib.progress import progress_bar


@dataclass(frozen=True)
class RemoteFile:
    path: str  # in the cache and in a mirror
    url: str
    checksum: str  # SHA-256, or the 40 digits of the name that git gives the content

    @property
    def cached(self) -> Path:
        return cache_folder() / "data" / self.path

    def is_cached(self) -> bool:
        return self.cached.is_file() and self.matches(self.cached)

    def matches(self, path: Path) -> bool:
        if len(self.checksum) != 40:
            return pooch.file_hash(str(path)) == self.checksum
        blob = b"blob %d\0" % path.stat().st_size + path.read_bytes()
        return hashlib.sha1(blob).hexdigest() == self.checksum


def fetch(
    file: RemoteFile, last_way: str = "set `dataset` to the path of your own data, or to `sample`"
) -> Path:
    """The file's place in the cache. Nothing gets that name without the right checksum."""
    if file.is_cached():
        return file.cached
    mirror = os.environ.get("MSA_DATA_MIRROR")
    source = f"{mirror.rstrip('/')}/{file.path}" if mirror else file.url
    file.cached.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(file.cached.with_name(f".{file.cached.name}.lock")):
        if file.is_cached():  # another process fetched it while we waited
            return file.cached
        file.cached.unlink(missing_ok=True)
        try:
            with replacing(file.cached) as partial:
                _copy(source, partial, file.path)
                if not file.matches(partial):
                    raise OSError("it has the wrong checksum")
        except OSError as error:  # requests' errors are OSErrors too
            raise DataError(
                f"Cannot get {source}: {error}\nThe ways out:\n"
                "  - try again with a working connection;\n"
                f"  - set MSA_DATA_MIRROR to a folder or address that holds {file.path};\n"
                f"  - save {file.url} as {file.cached};\n"
                f"  - {last_way}."
            ) from error
    return file.cached


def _copy(source: str, target: Path, name: str) -> None:
    if source.startswith(("http://", "https://")):
        with progress_bar(name, total=1, unit="B", unit_scale=True) as bar:
            pooch.HTTPDownloader(progressbar=bar, chunk_size=1 << 16)(source, str(target), None)
    else:
        shutil.copyfile(Path(source).expanduser(), target)
