"""Telling which reader a user's file or folder needs."""

from pathlib import Path

from msa_lib.data.columns import Columns
from msa_lib.data.multimodal import hdf5, pickled, poria, table
from msa_lib.data.multimodal.stored import TABLE
from msa_lib.data.multimodal.utterances import Utterances, joined
from msa_lib.data.pickles import PICKLES
from msa_lib.data.splits import Found
from msa_lib.data.tables import Source
from msa_lib.data.text_files import files_in, split_files
from msa_lib.errors import DataError

PACKED = (*PICKLES, ".csd", ".h5")


def has_utterances(source: Source, columns: Columns) -> bool:
    """IEMOCAP's pickle holds dialogues too, and is taken for those."""
    if not isinstance(source, Path):
        return _is_table(source, columns)
    return any(
        "iemocap" not in file.name.lower()
        if file.suffix.lower() in PACKED
        else _is_table(file, columns)
        for file in (files_in(source).values() if source.is_dir() else [source])
    )


def _is_table(source: Source, columns: Columns) -> bool:
    try:
        return table.video_table(source, columns) is not None
    except DataError:  # whichever reader is handed the file will say so
        return False


def read_source(path: Source, columns: Columns | None = None) -> Found:
    if not isinstance(path, Path):
        return table.read_split_tables({"train": path}, columns)
    folder = path if path.is_dir() else path.parent
    files = files_in(path) if path.is_dir() else {path.name.lower(): path}
    suffixes = {file.suffix.lower() for file in files.values()}
    if ".csd" in suffixes:
        return hdf5.read_csd(folder)
    if ".h5" in suffixes:
        return hdf5.read_mfn(files_in(folder))
    if pickled.UR_FUNNY_FOLDS in files:
        return pickled.read_ur_funny(folder)
    if any(map(poria.FILE_NAME.fullmatch, files)):
        return poria.read_padded(path)
    if TABLE in files:
        return table.read_split_tables({"train": files[TABLE]}, columns)
    if transcripts := [
        file for file in files.values() if _is_table(file, {}) and table.is_moud(file)
    ]:
        rows = [row for row, _, _ in table.moud_rows(transcripts)]
        note = "MOUD's neutral utterances count as having no label, as in bc-LSTM's paper."
        return Found({"train": Utterances.of(rows, path)}, (note,))
    by_split = split_files(next(iter(files.values())) if len(files) == 1 else path)
    if by_split["train"].suffix.lower() not in PICKLES:
        return table.read_split_tables(by_split, columns)
    return read_split_pickles(by_split)


def read_split_pickles(files: dict[str, Path]) -> Found:
    found = {split: pickled.read_pickled(file) for split, file in files.items()}
    if len(found) == 1:
        return found["train"]
    for split, each in found.items():
        if len(each.splits) > 1:
            raise DataError(f"{files[split]} holds its own splits: give its path.")
    return Found({split: each.splits["train"] for split, each in found.items()})


def read_for_prediction(path: Path) -> Utterances:
    """Every utterance, labelled or not; of a table, in its order."""
    file = path / TABLE if (path / TABLE).is_file() else path
    if file.is_file() and table.video_table(file) and not table.is_moud(file):
        return table.read_table(table.open_utterances(file), file.parent).utterances
    return joined(list(read_source(path).splits.values()))
