"""Sound and pictures by time in seconds, with only a little of either in memory."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import IO, Any

import av
import numpy as np

from msa_lib.media.files import MediaError

RATE = 16_000
MAX_SECONDS = 12 * 3600
LONGEST_SIDE = 640  # of a decoded picture
_GAP = 0.1  # seconds without sound that are filled with silence, to keep in step with the picture
_SEEK_AHEAD = 10.0  # seconds; to a nearer time it is faster to decode


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    try:
        # With no protocol allowed, a playlist that is named like a video can fetch nothing.
        with (
            path.open("rb") as file,
            av.open(file, "r", options={"protocol_whitelist": "none"}) as media,
        ):
            _check_length(path, (media.duration or 0) / av.time_base)
            yield media
    except (av.FFmpegError, PermissionError) as error:
        raise MediaError(
            f"{path} is damaged, or is no video or sound: {error.strerror}."
        ) from error


def _check_length(path: Path, seconds: float) -> None:
    if seconds > MAX_SECONDS:
        raise MediaError(f"{path} is over the limit of {MAX_SECONDS // 3600} hours.")


def _origin(media: Any) -> float:
    return (media.start_time or 0) / av.time_base


class Sound:
    """Mono samples, decoded into `spool`. A file with no sound has none.

    `length` is the file's in seconds, to the end of its sound or its pictures.
    """

    def __init__(self, path: Path, spool: IO[bytes]) -> None:
        self.spool, self.samples, self.length = spool, 0, 0.0
        self._resampler = lru_cache(1)(lambda *format: av.AudioResampler("s16", "mono", RATE))
        with opened(path) as media:
            for packet in media.demux():
                if packet.pts is not None:
                    end = (packet.pts + (packet.duration or 0)) * packet.time_base
                    self.length = max(self.length, float(end) - _origin(media))
                    _check_length(path, self.length)
                if packet.stream in media.streams.audio[:1]:
                    for frame in packet.decode():
                        self._add(frame, _origin(media))
            stated = (media.duration or 0) / av.time_base
        self.length = max(self.length, self.seconds)
        if self.length < 0.9 * stated - 1:
            raise MediaError(f"{path} is cut short, at {self.length:.0f} of {stated:.0f} s.")

    def _add(self, frame: Any, origin: float) -> None:
        if frame.time is not None and frame.time - origin > self.seconds + _GAP:
            self.samples = round((frame.time - origin) * RATE)
            self.spool.seek(2 * self.samples)  # what is skipped reads as zeros
        # The format can change within a file, and a resampler serves only one.
        resampler = self._resampler(frame.format.name, frame.layout.name, frame.sample_rate)
        for part in resampler.resample(frame):
            self.samples += self.spool.write(part.to_ndarray().tobytes()) // 2

    @property
    def seconds(self) -> float:
        return self.samples / RATE

    def between(self, start: float, end: float) -> np.ndarray:
        """From -1 to 1."""
        first, last = round(start * RATE), round(end * RATE)
        self.spool.seek(2 * first)
        return np.frombuffer(self.spool.read(2 * (last - first)), "<i2").astype(np.float32) / 2**15


class Pictures:
    """Frames are found by their timestamps, so their rate may vary."""

    def __init__(self, media: Any) -> None:
        cover = av.stream.Disposition.attached_pic
        self.stream = next((s for s in media.streams.video if not s.disposition & cover), None)
        self.media, self.time = media, 0.0
        if self.stream:
            self.stream.codec_context.thread_type = "AUTO"
            self._start()

    def _start(self) -> None:
        self.frames = (frame for frame in self.media.decode(self.stream) if frame.time is not None)
        self.shown = self.next = next(self.frames, None)

    def at(self, time: float) -> np.ndarray | None:
        """(height, width, 3) RGB as a player shows it then."""
        if not self.stream:
            return None
        stamp = time + _origin(self.media)
        if not -0.001 <= time - self.time <= _SEEK_AHEAD:
            self.media.seek(int(stamp / self.stream.time_base), stream=self.stream)
            self._start()
        self.time = time
        while self.next is not None and self.next.time <= stamp:
            self.shown, self.next = self.next, next(self.frames, None)
        if (frame := self.shown) is None:
            return None
        size = np.array([frame.width * float(self.stream.sample_aspect_ratio or 1), frame.height])
        width, height = (size * min(1, LONGEST_SIDE / size.max())).astype(int).clip(min=1).tolist()
        image = frame.to_ndarray(format="rgb24", width=width, height=height)
        return np.ascontiguousarray(np.rot90(image, round(frame.rotation / 90)))
