"""The public data sets: where each comes from, who made it, and how it is read."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msa_lib.data.download import RemoteFile, fetch
from msa_lib.data.splits import Splits
from msa_lib.data.treebank import read_tree_splits
from msa_lib.errors import DataError

SAMPLE = "sample"
SAMPLES = Path(__file__).parent / "samples"

# For each kind of data, the reader of a file or folder. Its sample is SAMPLES / kind.
READERS: dict[str, Callable[[Path], Splits[Any]]] = {"trees": read_tree_splits}


@dataclass(frozen=True)
class Entry:
    kind: str
    title: str
    made_by: str
    terms: str
    files: tuple[RemoteFile, ...]

    def fetch(self) -> Path:
        """Download what is missing, and return the folder that holds it."""
        paths = [fetch(file) for file in self.files]
        return paths[0].parent


def _github(
    folder: str, repository: str, place: str, files: dict[str, str]
) -> tuple[RemoteFile, ...]:
    base = f"https://raw.githubusercontent.com/{repository}/{place}"
    return tuple(RemoteFile(f"{folder}/{n}", f"{base}/{n}", sha256) for n, sha256 in files.items())


CATALOGUE = {
    "sst": Entry(
        kind="trees",
        title="Stanford Sentiment Treebank",
        made_by="Socher et al. (2013), on sentences collected by Pang and Lee (2005)",
        terms="Rotten Tomatoes snippets with no stated licence: do not republish",
        files=_github(
            "sst",
            "prrao87/fine-grained-sentiment",
            "a4401669eecbe9dda494faf36afe1e6a0b065a38/data/sst/raw_data",
            {
                "train.txt": "e2f3f41b0b1e6d4dddc0effe3bfc2d27ed8928079aa9a03d652311614fc5feb7",
                "dev.txt": "0e9336aed6e4730e19f58d00a77b3f0297efdb755f7b5e598c98a05e3f97ea40",
                "test.txt": "6e54806dee95cf80cd918e7dfb3f6770f6df24bf826f289a4d1f709e1c8f6761",
            },
        ),
    ),
}


def load_dataset(dataset: str | Path, kind: str = "trees") -> Splits[Any]:
    """A catalogue name, `sample`, or a path. A name wins: write `./sst` for a folder so named."""
    if dataset == SAMPLE:
        return READERS[kind](SAMPLES / kind)
    names = [name for name, entry in CATALOGUE.items() if entry.kind == kind]
    if isinstance(dataset, str) and dataset in names:
        return READERS[kind](CATALOGUE[dataset].fetch())
    path = Path(dataset).expanduser()
    if not str(dataset) or not path.exists():
        raise DataError(
            f"No data set {str(dataset)!r}. Give a path that exists, or one of: "
            f"{', '.join([*names, SAMPLE])}."
        )
    return READERS[kind](path)
