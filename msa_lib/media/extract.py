"""`msa extract`: from video and sound files to a data set of utterances."""

import json
import math
import tempfile
from itertools import pairwise
from pathlib import Path

import numpy as np

from msa_lib.data.multimodal import stored
from msa_lib.errors import DataError, MsaError
from msa_lib.media.files import IMAGE_ENCODER, WHISPER, MediaError, media_files
from msa_lib.media.segments import (
    Segment,
    read_segments,
    tables_in,
    with_later_cells,
    write_segments,
)
from msa_lib.progress import progress_bar
from msa_lib.training.device import choose_device

try:
    from msa_lib.media.decoding import RATE, Pictures, Sound, opened
    from msa_lib.media.faces import Faces
    from msa_lib.media.pauses import LONGEST, is_silent, spoken_spans
    from msa_lib.media.speech import Listener, evenly
    from msa_lib.media.voice import Voice
except ImportError as error:
    raise MsaError(
        f'Reading video needs the `media` extra ({error}): `pip install ".[media]"` in a clone. '
        "It includes openSMILE, which is licensed for non-commercial use only."
    ) from error

MAX_SEGMENT_SECONDS = 600
_OVERRUN = 1.0  # seconds by which a segment may pass the end of its file


class Extractor:
    def __init__(self, whisper: str, language: str | None, image_encoder: str, device: str) -> None:
        self.settings, target = [whisper, language, image_encoder], choose_device(device)
        self.listener = Listener(whisper, language, target)
        self.faces, self.voice = Faces(image_encoder, target), Voice()

    def video(self, path: Path, asked: list[Segment] | None, target: Path) -> list[Segment]:
        """The segments with their times and words. Work that `target` holds is not done again."""
        status = path.stat()
        source = [status.st_size, status.st_mtime_ns, *self.settings]
        request = json.dumps(asked and [each[:4] for each in asked])
        made = stored.read_origin(target)
        if made.get("source") != source or request not in (
            made["request"],
            json.dumps(made["segments"]),
        ):
            with stored.FeatureWriter() as writer:
                segments = self._extract(path, asked, writer)
                made = {"source": source, "request": request, "segments": [s[:4] for s in segments]}
                writer.save(target, made)
        others = {each.clip: each.others for each in asked or ()}
        return [
            Segment(*each)._replace(others=others.get(each[0], {})) for each in made["segments"]
        ]

    def _extract(
        self, path: Path, asked: list[Segment] | None, writer: stored.FeatureWriter
    ) -> list[Segment]:
        done = []
        with tempfile.TemporaryFile() as spool, opened(path) as media:
            sound, pictures = Sound(path, spool), Pictures(media)
            segments = _within(path, asked or _at_pauses(sound), sound.length)
            with progress_bar(path.name, len(segments)) as bar:
                for segment in segments:
                    samples = sound.between(segment.start, segment.end)
                    if is_silent(samples):
                        words = segment.text.split()
                        times = evenly(words, segment.end - segment.start)
                    else:
                        words, times = self.listener.words(samples, segment.text)
                    audio, audio_steps = self.voice.features(samples, times)
                    clip, visual_steps = self.faces.features(
                        pictures, segment.start, segment.end, times
                    )
                    writer.add(
                        segment.clip, audio, clip, audio_steps, visual_steps, segment.start + times
                    )
                    done.append(segment._replace(text=" ".join(words)))
                    bar.update()
        return done


def _at_pauses(sound: Sound) -> list[Segment]:
    """With nothing to hear, into equal pieces."""
    length = sound.length
    edges = np.linspace(0, length, math.ceil(length / LONGEST) + 1).round(2).tolist()
    spans = spoken_spans(sound) or pairwise(edges)
    return [Segment(clip, start, end) for clip, (start, end) in enumerate(spans, start=1)]


def _within(path: Path, segments: list[Segment], length: float) -> list[Segment]:
    if not segments or length < 1 / RATE:
        raise MediaError(f"{path} has no sound and no pictures.")
    fitted = [s._replace(end=round(length, 2)) if math.isinf(s.end) else s for s in segments]
    for clip, start, end, *_ in fitted:
        if start >= min(length, end) or end > length + _OVERRUN:
            raise MediaError(
                f"{path} lasts {length:.1f} s, but clip {clip} is {start:g} to {end:g} s."
            )
        if end - start > MAX_SEGMENT_SECONDS:
            raise MediaError(f"{path}: clip {clip} is over the limit of {MAX_SEGMENT_SECONDS} s.")
    return fitted


def extract(
    source: Path,
    out: Path,
    table: Path | None = None,
    *,
    whisper: str = WHISPER,
    language: str | None = None,
    image_encoder: str = IMAGE_ENCODER,
    device: str = "auto",
) -> list[str]:
    """Returns notes. A file that fails does not stop the others; all such are named at the end.

    Where no table is given, the one in `out` is gone on from, with the labels put into it.
    """
    files, result = media_files(source), out / stored.TABLE
    tables = [table] if table and not table.is_dir() else tables_in(table or source, result)
    done = read_segments([result]) if result.exists() else {}
    names = {path.name: video for video, path in files.items()}
    asked = {names.get(name, name): rows for name, rows in read_segments(tables).items()}
    if missing := sorted(set(asked) - set(files)):
        raise DataError(
            f"{source} has no file for {len(missing)} of the table's videos, such as {missing[0]}."
        )
    extractor, failures = Extractor(whisper, language, image_encoder, device), []
    for video in asked or files:
        segments = with_later_cells(asked[video], done.get(video, [])) if asked else done.get(video)
        try:
            made = extractor.video(files[video], segments, stored.features_file(out, video))
        except MediaError as error:
            failures.append(str(error))
            continue
        if made != done.get(video):
            done[video] = made
            write_segments(result, done)
    if failures:
        raise DataError("\n".join([*failures, f"Finished and kept in {out}: {len(done)} videos."]))
    return [
        f"{files[video]} is not in the table, and was left out."
        for video in files
        if asked and video not in asked
    ]
