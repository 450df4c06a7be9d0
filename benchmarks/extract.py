"""`msa extract` on a made-up 720p video, and on one ten times as long.

    python -m benchmarks.extract

Each runs in a process of its own, with the default models. Whisper's time is counted apart.
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np

from msa_lib.evaluation.records import hardware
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
    return rest, sum(listening), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6


if __name__ == "__main__":
    print(hardware())
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool,
    ):
        for repeats in (1, 10):
            path = Path(folder) / f"{repeats}.mp4"
            length = pool.submit(make, path, repeats).result()
            rest, whisper, memory = pool.submit(measure, path).result()
            print(
                f"{length:.0f} s of video: {rest:.1f} s, {length / rest:.1f}x real time; ", end=""
            )
            print(f"Whisper {whisper:.1f} s more; {memory:.2f} GB")
