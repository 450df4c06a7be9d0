"""The folder that `msa extract` writes: a table, and a file of features for each video."""

import json
import shutil
import tempfile
import zipfile
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from msa_lib.data.multimodal.reading import check_size, laid_out_as
from msa_lib.data.multimodal.utterances import Utterances, features
from msa_lib.errors import DataError, FormatError
from msa_lib.files import replacing

FORMAT = 1
TABLE, FEATURES = "utterances.csv", "features"
_ORIGIN = "origin.json"


def features_file(folder: Path, video: str) -> Path:
    if Path(video).name != video:
        raise DataError(f"{folder}: a video's id must be a file's name, not {video[:60]!r}.")
    return folder / FEATURES / f"{video}.npz"


class FeatureWriter(ExitStack):
    """Rows wait on disk, so that a long video takes no more memory than a short one."""

    def __init__(self) -> None:
        super().__init__()
        self.spools: dict[str, IO[bytes]] = {}
        self.headers: dict[str, dict[str, Any]] = {}

    def add(
        self,
        clip: int,
        audio: np.ndarray,
        faces: np.ndarray,
        audio_steps: np.ndarray,
        visual_steps: np.ndarray,
        word_times: np.ndarray,
    ) -> None:
        """The last three have a row to a word."""
        arrays = {"clips": np.array([clip]), "counts": np.array([len(word_times)])}
        arrays |= {"audio": features(audio)[None], "faces": faces[None], "word_times": word_times}
        arrays |= {"audio_steps": features(audio_steps), "visual_steps": features(visual_steps)}
        for name, rows in arrays.items():
            if name not in self.spools:
                self.spools[name] = self.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
            count = self.headers[name]["shape"][0] if name in self.headers else 0
            shape = count + len(rows), *rows.shape[1:]
            self.headers[name] = {"descr": rows.dtype.str, "fortran_order": False, "shape": shape}
            self.spools[name].write(rows.tobytes())

    def save(self, path: Path, origin: dict[str, Any]) -> None:
        """An `.npz` file. `origin` says what it was made from."""
        with replacing(path) as partial, zipfile.ZipFile(partial, "w") as archive:
            archive.writestr(_ORIGIN, json.dumps(origin | {"format": FORMAT}))
            for name, spool in self.spools.items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                    npy.write_array_header_1_0(member, self.headers[name])
                    spool.seek(0)
                    shutil.copyfileobj(spool, member)


def read_origin(path: Path) -> dict[str, Any]:
    """Empty for a file that is missing or damaged."""
    try:
        with zipfile.ZipFile(path) as archive:
            check_size(sum(member.file_size for member in archive.infolist()), path)
            origin = json.loads(archive.read(_ORIGIN))
    except (OSError, KeyError, ValueError, zipfile.BadZipFile):
        return {}
    if origin["format"] > FORMAT:
        raise FormatError(f"{path} has a later format than {FORMAT}. Upgrade msa_lib.")
    return origin


def with_stored_features(utterances: Utterances, folder: Path) -> Utterances:
    """Rows are matched by video and clip, so the table may be sorted, labelled or cut."""
    per_row: dict[str, list[np.ndarray]] = {}
    for indices in utterances.videos:
        path = features_file(folder, utterances.rows[indices[0]].video)
        if not read_origin(path):
            raise DataError(f"{path} is missing or damaged. Run `msa extract` again.")
        with laid_out_as("the files of `msa extract`", path), np.load(path) as arrays:
            places = {clip: place for place, clip in enumerate(arrays["clips"].tolist())}
            clips = [utterances.rows[index].clip for index in indices]
            if missing := set(clips) - set(places):
                raise DataError(f"{path} has no clip {min(missing)}. Run `msa extract` again.")
            for name in ("audio", "faces", "audio_steps", "visual_steps"):
                cuts, array = np.cumsum(arrays["counts"])[:-1], arrays[name]
                parts = np.split(array, cuts) if name.endswith("steps") else array
                per_row.setdefault(name, []).extend(parts[places[clip]] for clip in clips)
    order = np.argsort(np.concatenate(utterances.videos))
    found = {name: [parts[index] for index in order] for name, parts in per_row.items()}
    with laid_out_as("the output of one set of extractors", folder):
        steps = {name: found[f"{name}_steps"] for name in ("audio", "visual")}
        faces = np.array(found["faces"], dtype=np.uint8)
        return Utterances.of(utterances.rows, folder, {"audio": found["audio"]}, steps, faces)
