"""openSMILE's ComParE features. openSMILE is licensed for non-commercial use only."""

import numpy as np
import opensmile

from msa_lib.data.multimodal.utterances import overlap_means
from msa_lib.media.decoding import RATE
from msa_lib.media.pauses import is_silent

_SHORTEST = RATE // 5  # samples; openSMILE gives nothing for much less


class Voice:
    def __init__(self) -> None:
        levels = opensmile.FeatureLevel.Functionals, opensmile.FeatureLevel.LowLevelDescriptors
        self.whole, self.frames = (opensmile.Smile(opensmile.FeatureSet.IS13, at) for at in levels)

    def features(self, samples: np.ndarray, words: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(6373,) of the utterance, and (words, 65) of the spans `words`. NaN with no sound."""
        if is_silent(samples):
            missing = np.full((len(words), self.frames.num_features), np.nan)
            return np.full(self.whole.num_features, np.nan), missing
        samples = np.pad(samples, (0, max(_SHORTEST - len(samples), 0)))
        frames = self.frames.process_signal(samples, RATE)
        times = [frames.index.get_level_values(edge).total_seconds() for edge in ("start", "end")]
        by_word = overlap_means(frames.to_numpy(), np.column_stack(times), words)
        return self.whole(samples, RATE).ravel(), by_word
