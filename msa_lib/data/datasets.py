"""Opening a data set by name or path."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from msa_lib.data.aspect_files import MARK, is_xml, read_aspect_splits
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.dialogue_files import has_dialogues, read_dialogue_splits
from msa_lib.data.multimodal.published import ASSEMBLERS
from msa_lib.data.multimodal.sources import has_utterances, read_utterance_splits
from msa_lib.data.multimodal.splitting import finished
from msa_lib.data.splits import Splits
from msa_lib.data.text_files import read_text, split_files
from msa_lib.data.treebank import read_tree_splits
from msa_lib.errors import DataError

SAMPLE = "sample"
SAMPLES = Path(__file__).parent / "samples"

# For each kind of text, the reader of its files by split.
READERS: dict[str, Callable[[Mapping[str, Path]], Splits[Any]]] = {
    "trees": read_tree_splits,
    "aspects": read_aspect_splits,
    "dialogues": read_dialogue_splits,
}
KINDS = (*READERS, "utterances")  # each one's sample is SAMPLES / kind


def load_dataset(dataset: str | Path, kind: str | None = None) -> Splits[Any]:
    """A catalogue name, `sample`, or a path. A name wins: write `./sst` for a folder so named.

    Without `kind`, a path's is told from its content, and the sample is that of trees.
    """
    kinds = [kind] if kind else list(KINDS)
    names = [name for name, entry in CATALOGUE.items() if entry.kind in kinds]
    if isinstance(dataset, str) and dataset in names:
        files = CATALOGUE[dataset].fetch()
        if dataset in ASSEMBLERS:
            return finished(ASSEMBLERS[dataset](files), dataset)
        return READERS[CATALOGUE[dataset].kind](files)
    path = SAMPLES / kinds[0] if dataset == SAMPLE else Path(dataset).expanduser()
    if not str(dataset) or not path.exists():
        raise DataError(
            f"No data set {str(dataset)!r}. Give a path that exists, or one of: "
            f"{', '.join([*names, SAMPLE])}."
        )
    if kind == "utterances" or (kind is None and has_utterances(path)):
        return read_utterance_splits(path)
    files = split_files(path)
    return READERS[kind or _kind_of(files["train"])](files)


def _kind_of(path: Path) -> str:
    if has_dialogues(path):
        return "dialogues"
    text = read_text(path)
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
