"""The speaker's face: small grey clips for the 3D-CNN, and an image encoder's features."""

from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import torch

from msa_lib.data import pretrained
from msa_lib.media.decoding import Pictures
from msa_lib.training.batching import in_order
from msa_lib.training.device import autocast, reduced_precision

CLIP_FRAMES, CLIP_SIZE = 16, 32
SEARCH_SIDE = 320  # the longest side of the picture that is searched
SEARCH_EVERY = 0.3  # seconds
KEEP_FOR = 1.0  # seconds that a face's box is kept after the detector loses it
_IMAGENET = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)


class Faces:
    def __init__(self, encoder: str, device: torch.device) -> None:
        self.name, self.device = encoder, device
        cascades = Path(cv2.__file__).parent / "data"
        self.detector = cv2.CascadeClassifier(str(cascades / "haarcascade_frontalface_alt2.xml"))

    @cached_property
    def encoder(self) -> Any:
        return pretrained.load_network(self.name).to(self.device)

    @cached_property
    def size(self) -> int:
        """DINOv2 takes any size, and a face in a video seldom has more pixels than 112."""
        config = self.encoder.config
        return 112 if config.model_type == "dinov2" else getattr(config, "image_size", 224)

    @cached_property
    def width(self) -> int:
        return self._encode(np.zeros((1, self.size, self.size, 3), np.uint8)).shape[1]

    def features(
        self, pictures: Pictures, start: float, end: float, words: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The utterance's clip, and (words, width) of the face in the middle of each word."""
        spread = (np.arange(CLIP_FRAMES) + 0.5) / CLIP_FRAMES * (end - start)
        crops = self._crops(pictures, start + np.append(spread, words.mean(axis=1)))
        clip = np.zeros((CLIP_FRAMES, CLIP_SIZE, CLIP_SIZE), np.uint8)
        if seen := [index for index in crops if index < CLIP_FRAMES]:
            for frame in range(CLIP_FRAMES):
                nearest = crops[seen[np.abs(np.subtract(seen, frame)).argmin()]]
                clip[frame] = _resized(cv2.cvtColor(nearest, cv2.COLOR_RGB2GRAY), CLIP_SIZE)
        by_word = np.full((len(words), self.width), np.nan, np.float32)
        for some in in_order(np.array([index for index in crops if index >= CLIP_FRAMES]), 16):
            by_word[some - CLIP_FRAMES] = self._encode(np.stack([crops[index] for index in some]))
        return clip, by_word

    def _crops(self, pictures: Pictures, times: np.ndarray) -> dict[int, np.ndarray]:
        """By index into `times`, wherever there is a face."""
        crops, box, searched, found = {}, None, -np.inf, -np.inf
        for index in np.argsort(times, kind="stable").tolist():
            if (image := pictures.at(time := times[index])) is None:
                continue
            if time >= searched + SEARCH_EVERY:
                searched = time
                if (new := self._largest_face(image)) is not None:
                    box, found = new, time
            if box is not None and time <= found + KEEP_FOR and image[box].size:
                crops[index] = _resized(image[box], self.size)
        return crops

    def _largest_face(self, image: np.ndarray) -> tuple[slice, slice] | None:
        scale = min(1, SEARCH_SIDE / max(image.shape))
        grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
        boxes = self.detector.detectMultiScale(grey, 1.15, 3, minSize=(24, 24))
        if not len(boxes):
            return None
        x, y, width, height = (int(v / scale) for v in max(boxes, key=lambda box: box[2]))
        return slice(y, y + height), slice(x, x + width)

    def _encode(self, images: np.ndarray) -> np.ndarray:
        pixels = torch.from_numpy((images / np.float32(255) - _IMAGENET[0]) / _IMAGENET[1])
        with torch.inference_mode(), autocast(self.device, reduced_precision(self.device)):
            pooled = self.encoder(pixels.permute(0, 3, 1, 2).to(self.device)).pooler_output
        return pooled.flatten(1).float().cpu().numpy()


def _resized(image: np.ndarray, size: int) -> np.ndarray:
    return cv2.resize(image, (size, size), interpolation=cv2.INTER_AREA)
