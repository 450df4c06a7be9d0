"""Cutting a recording into utterances where it falls quiet."""

import numpy as np

from msa_lib.media.decoding import RATE, Sound

STEP = 0.01  # seconds, as are the next four
PAUSE, SHORTEST, LONGEST, MARGIN = 0.4, 0.2, 20.0, 0.1
SILENCE = -70.0  # dB below full scale
_BLOCK = 60  # seconds read at once


def loudness(samples: np.ndarray) -> np.ndarray:
    """In dB, for each STEP."""
    size = round(STEP * RATE)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    return 10 * np.log10(frames.var(axis=1) + 1e-10)


def is_silent(samples: np.ndarray) -> bool:
    return loudness(samples).max(initial=SILENCE) <= SILENCE


def spoken_spans(sound: Sound) -> list[tuple[float, float]]:
    starts = np.arange(0, sound.seconds + STEP, _BLOCK)
    levels = np.concatenate([loudness(sound.between(start, start + _BLOCK)) for start in starts])
    if not len(heard := levels[levels > SILENCE]):
        return []
    floor, peak = max(np.percentile(levels, 5), SILENCE), np.percentile(heard, 98)
    loud = np.flatnonzero(levels >= max(floor + 0.3 * (peak - floor), peak - 35))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > PAUSE / STEP) + 1)
    margin = round(MARGIN / STEP)
    waiting = [
        (max(int(run[0]) - margin, 0), min(int(run[-1]) + margin, len(levels)))
        for run in runs
        if len(run) >= SHORTEST / STEP
    ]
    spans, longest = [], round(LONGEST / STEP)
    for start, end in waiting:
        while end - start > longest:  # no pause comes, so cut at the quietest moment
            first = start + longest // 4
            cut = first + int(levels[first : min(start + longest, end - longest // 4)].argmin())
            spans.append((start, cut))
            start = cut
        spans.append((start, end))
    return [(round(start * STEP, 2), round(end * STEP, 2)) for start, end in spans]
