"""From a source as it is to three labelled splits with the same streams."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import combinations

import numpy as np

from msa_lib.data.labels import UNLABELLED, are_scores, canonical
from msa_lib.data.multimodal.utterances import POLES, Utterance, Utterances
from msa_lib.data.splits import Found, Splits, complete_splits
from msa_lib.errors import DataError

HELD_OUT_SHARE = 0.2  # bc-LSTM's
MIN_GROUPS_TO_CUT = 3


def finished(found: Found, source: str, stratified: bool = True) -> Splits[Utterances]:
    splits, notes = dict(found.splits), list(found.notes)
    for name, split in found.splits.items():
        order = [i for video in split.videos for i in video if split.rows[i].label != UNLABELLED]
        splits[name] = split.take(np.array(order, dtype=np.int64))
        if left := [row.id for row in split.rows if row.label == UNLABELLED]:
            notes.append(
                f"{len(left):,} utterances of the {name} split have no label, and are left out, "
                f"such as {left[0]}."
            )
    splits = {name: split for name, split in splits.items() if len(split)}
    if "train" not in splits:
        raise DataError(f"{source} has no labelled utterances to train on.")
    groups = splits["train"].groups
    if len(set(groups)) < MIN_GROUPS_TO_CUT:  # one presenter, say: only the videos can be parted
        groups = splits["train"].video_of
    labelled = Found(_with_scores(splits, source), tuple(notes), found.features)
    whole = complete_splits(labelled, source, stratified, HELD_OUT_SHARE, MIN_GROUPS_TO_CUT, groups)
    splits, stream_notes = with_common_streams(whole.by_name())
    if not splits["train"].modalities:
        raise DataError(f"{source} has no words and no features that every split shares.")
    return whole.changed(splits, *stream_notes, *_warnings(splits))


def _with_scores(splits: Mapping[str, Utterances], source: str) -> dict[str, Utterances]:
    """Scores on both sides of 0, like MOSI's, have their signs as classes."""
    spelling = canonical({name: source for split in splits.values() for name in split.label_names})
    is_scored = are_scores(list(spelling.values()))
    signs = {float(spelling[name]) >= 0 for name in splits["train"].label_names if is_scored}

    def scored(row: Utterance) -> Utterance:
        name = spelling[row.label]
        if not is_scored:
            return row._replace(label=name)
        score = float(name)
        return row._replace(label=POLES[score >= 0] if len(signs) > 1 else name, score=score)

    return {name: split.with_rows(map(scored, split.rows)) for name, split in splits.items()}


def with_common_streams(
    splits: Mapping[str, Utterances],
) -> tuple[dict[str, Utterances], list[str]]:
    """Only the streams that every split has at one width, and of which training has a value."""
    widths = {name: _widths(split) for name, split in splits.items()}
    train = splits["train"]
    arrays = {("vectors", name): vectors for name, vectors in train.vectors.items()}
    arrays |= {("sequences", name): steps.values for name, steps in train.sequences.items()}
    kept = {
        key
        for key, width in widths["train"].items()
        if all(other.get(key) == width for other in widths.values())
        and (not np.isnan(arrays[key]).all() if key in arrays else np.any(train.faces))
    }
    lost = sorted({name for found in widths.values() for kind, name in found.keys() - kept})
    trimmed = {
        name: replace(
            split,
            vectors={m: x for m, x in split.vectors.items() if ("vectors", m) in kept},
            sequences={m: x for m, x in split.sequences.items() if ("sequences", m) in kept},
            faces=split.faces if ("faces", "face") in kept else None,
        )
        for name, split in splits.items()
    }
    reason = "training has none, or a split lacks them or has another width"
    return trimmed, [f"The {name} features are left out: {reason}." for name in lost]


def _widths(split: Utterances) -> dict[tuple[str, str], tuple[int, ...]]:
    found = {("vectors", name): x.shape[1:] for name, x in split.vectors.items()}
    found |= {("sequences", name): x.values.shape[1:] for name, x in split.sequences.items()}
    return found | ({} if split.faces is None else {("faces", "face"): split.faces.shape[1:]})


def _warnings(splits: Mapping[str, Utterances]) -> Iterator[str]:
    for (first, a), (second, b) in combinations(splits.items(), 2):
        if shared := {row.video for row in a.rows} & {row.video for row in b.rows}:
            yield f"{first} and {second} share {len(shared):,} videos, such as {min(shared)}."
        if people := {row.speaker for row in a.rows} & {row.speaker for row in b.rows} - {""}:
            yield f"{first} and {second} share {len(people):,} speakers."
    for name in sorted({*splits["train"].vectors, *splits["train"].sequences}):
        arrays = [split.per_step(name).values for split in splits.values()]
        if missing := sum(int(np.isnan(array).sum()) for array in arrays):
            share = 100 * missing / sum(array.size for array in arrays)
            yield f"{share:.2g}% of the {name} values are missing, and count as the training mean."
