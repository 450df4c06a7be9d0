"""What the catalogue knows of a data set."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from msa_lib.data.download import RemoteFile, fetch
from msa_lib.errors import DataError


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    made_by: str
    terms: str
    files: dict[str, RemoteFile]  # by split, or by role
    optional: dict[str, RemoteFile] = field(default_factory=dict)  # it works without these

    def fetch(self) -> dict[str, Path]:
        found = {role: fetch(file) for role, file in self.files.items()}
        for role, file in self.optional.items():
            with suppress(DataError):
                found[role] = fetch(file)
        return found


def github(
    folder: str, repository: str, commit: str, place: str, **files: tuple[str, str]
) -> dict[str, RemoteFile]:
    """Each file is a name and a checksum. "a.json as b.json" is kept under the second name."""
    base = f"https://raw.githubusercontent.com/{repository}/{commit}/{place}".rstrip("/")
    found = {}
    for role, (name, checksum) in files.items():
        there, _, here = name.partition(" as ")
        found[role] = RemoteFile(f"{folder}/{here or there}", f"{base}/{there}", checksum)
    return found
