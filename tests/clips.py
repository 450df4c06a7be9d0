"""Making video clips: eSpeak's voice, and NASA's public-domain portrait from scikit-image."""

import subprocess
from fractions import Fraction

import av
import numpy as np
from scipy.signal import resample_poly
from skimage.data import astronaut

RATE = 16_000


def speech(text, pitch=50):
    command = ["espeak-ng", "--stdout", "-v", "en-us", "-s", "150", "-p", str(pitch), text]
    wave = subprocess.run(command, capture_output=True, check=True).stdout
    samples = resample_poly(np.frombuffer(wave[44:], "<i2") / 2**15, RATE, 22_050)
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


def spaced(parts, pause):
    """The sound of `parts` with silence round each, and when each starts and ends."""
    gap = np.zeros(round(pause * RATE))
    ends = np.cumsum([len(gap) + len(part) for part in parts]) / RATE
    spans = np.column_stack([ends - [len(part) / RATE for part in parts], ends])
    return np.concatenate([*(each for part in parts for each in (gap, part)), gap]), spans


def portrait(scale=1):
    return astronaut()[:240, 64:384].repeat(scale, axis=0).repeat(scale, axis=1)


def write_clip(path, sound=None, picture=None, times=None, rotation=0, delay=0.0):
    """`picture(time)` gives the frame at each of `times`. The sound starts after `delay`."""
    with av.open(str(path), "w") as file:
        audio = video = None
        if sound is not None:
            is_wav = path.suffix == ".wav"
            # FFmpeg's default AAC coder never finishes some of these sounds.
            options = {} if is_wav else {"aac_coder": "fast"}
            audio = file.add_stream("pcm_s16le" if is_wav else "aac", RATE, options=options)
            audio.codec_context.layout = "mono"
        if picture is not None:
            video = file.add_stream("libx264", 30, options={"preset": "veryfast"})
            codec = video.codec_context
            codec.height, codec.width = np.rot90(picture(0), -rotation // 90).shape[:2]
            codec.time_base = Fraction(1, 1000)
            if rotation:
                video.set_display_rotation(rotation)
            for time in np.arange(0, len(sound) / RATE, 0.1) if times is None else times:
                stored = np.ascontiguousarray(np.rot90(picture(time), -rotation // 90))
                frame = av.VideoFrame.from_ndarray(stored, format="rgb24")
                frame.pts, frame.time_base = round(1000 * time), Fraction(1, 1000)
                file.mux(video.encode(frame))
            file.mux(video.encode())
        if audio is not None:
            frame = av.AudioFrame.from_ndarray(np.float32(sound)[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, round(delay * RATE)
            frame.time_base = Fraction(1, RATE)
            file.mux([*audio.encode(frame), *audio.encode()])
    return path
