"""`msa extract` on a made-up 720p video, and on one ten times as long.

Each runs in a process of its own, with the default models. Whisper's time is counted apart.
"""

import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measuring import apart, peak_gb, wait
from tests import clips

SENTENCES = [
    "I went to see this film last night and I really loved it.",
    "The ending was too long.",
    "But the music, the acting and the pictures were all quite wonderful.",
    "I would not pay for it twice.",
]


def make(path, repeats):
    sound, _ = clips.spaced([clips.speech(text) for text in SENTENCES] * repeats, pause=0.7)
    picture = np.pad(clips.portrait(3), ((0, 0), (160, 160), (0, 0)), "reflect")
    times = np.arange(0, len(sound) / clips.RATE, 1 / 30)
    clips.write_clip(path, sound, lambda t: np.roll(picture, int(40 * np.sin(t)), axis=1), times)
    return len(sound) / clips.RATE


def measure(path):
    from msa_lib.media.extract import Extractor
    from msa_lib.media.files import IMAGE_ENCODER, WHISPER

    extractor, listening = Extractor(WHISPER, None, IMAGE_ENCODER, "cpu"), []
    _ = extractor.faces.width, extractor.listener.model, extractor.listener.processor  # loaded
    words = extractor.listener.words

    def timed_words(*arguments):
        started = time.perf_counter()
        found = words(*arguments)
        listening.append(time.perf_counter() - started)
        return found

    extractor.listener.words, started = timed_words, time.perf_counter()
    extractor.video(path, None, path.with_suffix(".npz"))
    rest = time.perf_counter() - started - sum(listening)
    return (rest, peak_gb()), (sum(listening), peak_gb())


def rows():
    with tempfile.TemporaryDirectory() as folder:
        paths = {repeats: Path(folder) / f"{repeats}.mp4" for repeats in (1, 10)}
        length, _ = (make(path, repeats) for repeats, path in paths.items())
        rest, whisper = zip(*(apart(measure, path) for path in paths.values()), strict=True)
    yield wait(f"`msa extract` on {length:.0f} s of synthetic 720p video, models loaded", *rest)
    yield wait("Whisper's part of that, in addition", *whisper)
