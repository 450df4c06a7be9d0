"""Opening a data set by name or path, or from a DataFrame."""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from msa_lib.data.aspect_files import MARK, is_xml, read_aspect_files
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.columns import Columns, parse_columns
from msa_lib.data.dialogue_files import has_dialogues, read_dialogue_files
from msa_lib.data.multimodal.published import ASSEMBLERS
from msa_lib.data.multimodal.sources import has_utterances, read_source
from msa_lib.data.multimodal.splitting import finished
from msa_lib.data.splits import Found, Splits, complete_splits
from msa_lib.data.tables import Source, find_table, has_text, is_tabular, name_of
from msa_lib.data.text_files import read_text, split_files
from msa_lib.data.treebank import read_tree_files
from msa_lib.errors import DataError, SettingError

SAMPLE = "sample"
SAMPLES = Path(__file__).parent / "samples"

# For each kind of text, the reader of its files by split.
READERS: dict[str, Callable[[Mapping[str, Source], Columns], Found]] = {
    "trees": read_tree_files,
    "aspects": read_aspect_files,
    "dialogues": read_dialogue_files,
}
KINDS = (*READERS, "utterances")  # each one's sample is SAMPLES / kind


def is_own(dataset: str) -> bool:
    return dataset != SAMPLE and dataset not in CATALOGUE


def load_dataset(
    dataset: str | Path | pd.DataFrame,
    kind: str | None = None,
    columns: str | Columns | None = None,
    sentences: str = "trees",
) -> Splits[Any]:
    """A catalogue name, `sample`, a path or a DataFrame. Write `./sst` for a folder so named.

    Without `kind`, that is told from the content, and the sample is that of trees. A table of
    plain sentences then gets the kind `sentences`. `columns` gives our names to a table's, as in
    "text=Review,label=Stars".
    """
    if kind not in (None, *KINDS):
        raise SettingError(f"kind must be one of {', '.join(KINDS)}, not {kind!r}.")
    kinds, mapping = [kind] if kind else list(KINDS), parse_columns(columns)
    names = [name for name, entry in CATALOGUE.items() if entry.kind in kinds]
    if isinstance(dataset, pd.DataFrame):
        return _own(dataset, kind, mapping, sentences)
    if isinstance(dataset, str) and dataset in names:
        if mapping:
            raise SettingError(f"columns is for your own tables, and {dataset} is the catalogue's.")
        return _from_catalogue(dataset)
    path = SAMPLES / kinds[0] if dataset == SAMPLE else Path(str(dataset)).expanduser()
    if not str(dataset) or not path.exists():
        raise DataError(
            f"No data set {str(dataset)!r}. Give a path that exists, or one of: "
            f"{', '.join([*names, SAMPLE])}."
        )
    return _own(path, kind, mapping, sentences)


def _from_catalogue(name: str) -> Splits[Any]:
    files = CATALOGUE[name].fetch()
    if name in ASSEMBLERS:
        return finished(ASSEMBLERS[name](files), name, stratified=False)
    return complete_splits(READERS[CATALOGUE[name].kind](files, {}), name, stratified=False)


def _own(source: Source, kind: str | None, columns: Columns, sentences: str) -> Splits[Any]:
    kind = kind or _kind_of(source, columns, sentences)
    if kind == "utterances":
        splits = finished(read_source(source, columns), name_of(source))
    else:
        files = _by_split(source)
        splits = complete_splits(READERS[kind](files, columns), name_of(files["train"]))
    return replace(splits, table={**splits.table, "columns": columns}) if columns else splits


def _by_split(source: Source) -> Mapping[str, Source]:
    return split_files(source) if isinstance(source, Path) else {"train": source}


def _kind_of(source: Source, columns: Columns, sentences: str) -> str:
    if has_utterances(source, columns):
        return "utterances"
    source = _by_split(source)["train"]
    if has_dialogues(source, columns):
        return "dialogues"
    table = find_table(source, has_text, columns)
    if table or is_tabular(source):
        return "aspects" if table and "aspect" in table.names else sentences
    text = read_text(source)
    has_trees = re.search(r"^\s*\(\s*[(\d]", text, re.M)
    is_aspects = is_xml(text) or MARK in text or (text.strip() and not has_trees)
    return "aspects" if is_aspects else "trees"


def opinion_words(dataset: str) -> frozenset[str]:
    """Hu and Liu's lists; for the sample, a few model-written words."""
    if dataset == SAMPLE:
        files = [SAMPLES / "aspects" / "opinion-words.txt"]
    else:
        files = list(CATALOGUE["opinion-lexicon"].fetch().values())
    lines = [line.strip() for file in files for line in file.read_text("latin-1").split("\n")]
    return frozenset(line for line in lines if line and not line.startswith(";"))
