"""Whisper, for the words of an utterance and for when each is said."""

import copy
import math
from contextlib import ExitStack
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.ndimage import median_filter
from transformers import GenerationMixin
from transformers.modeling_outputs import BaseModelOutput

from msa_lib.data import pretrained
from msa_lib.data.words import tidy
from msa_lib.errors import SettingError
from msa_lib.media.decoding import RATE
from msa_lib.training.device import autocast, reduced_precision

WINDOW = 30 * RATE  # what Whisper hears at once
FRAME = 0.02  # seconds to a state of its encoder
TOKENS_A_SECOND = 12  # at most: it can repeat itself without end


def evenly(words: list[str], seconds: float) -> np.ndarray:
    """(words, 2) times in proportion to the words' lengths."""
    edges = np.cumsum([0, *(len(word) + 1 for word in words)])
    return seconds * np.column_stack([edges[:-1], edges[1:]]) / max(edges[-1], 1)


def monotonic_starts(affinity: np.ndarray) -> np.ndarray:
    """(tokens, frames) -> (tokens,) first frames on the best path that takes the tokens in turn."""
    tokens, frames = affinity.shape
    best, moved = np.full(tokens, -np.inf), np.zeros((frames, tokens), bool)
    best[0] = affinity[0, 0]
    for frame in range(1, frames):
        before = np.append(-np.inf, best[:-1])
        moved[frame] = before > best
        best = np.maximum(before, best) + affinity[:, frame]
    starts, token = np.zeros(tokens, int), tokens - 1
    for frame in range(frames - 1, 0, -1):
        if moved[frame, token]:
            starts[token], token = frame, token - 1
    return starts


class Listener:
    """The model is loaded when first needed. With no `language`, it is told from each utterance."""

    def __init__(self, name: str, language: str | None, device: torch.device) -> None:
        self.name, self.language, self.device = name, language, device

    @cached_property
    def model(self) -> Any:
        return pretrained.load(
            "WhisperForConditionalGeneration", self.name, dtype=torch.float32
        ).to(self.device)

    @cached_property
    def processor(self) -> Any:
        return pretrained.load("WhisperProcessor", self.name)

    def words(self, samples: np.ndarray, text: str) -> tuple[list[str], np.ndarray]:
        """The words, of `text` if there is any, and (words, 2) their times."""
        pieces = np.array_split(samples, math.ceil(len(samples) / WINDOW))
        given = text.split()
        piece_of = evenly(given, len(pieces)).mean(axis=1).astype(int)
        words: list[str] = []
        times, offset = [], 0.0
        for index, piece in enumerate(pieces):
            with torch.inference_mode(), autocast(self.device, reduced_precision(self.device)):
                states, seconds = self._encode(piece), len(piece) / RATE
                prompt = self._prompt(states)
                said = [word for word, at in zip(given, piece_of, strict=True) if at == index]
                said = said if given else self._transcribe(states, prompt, seconds)
                times.append(offset + self._align(states, prompt, said, seconds))
            words, offset = words + said, offset + seconds
        return words, np.concatenate(times)

    def _encode(self, samples: np.ndarray) -> torch.Tensor:
        with autocast(torch.device("cpu"), None):
            heard = self.processor.feature_extractor(
                samples, sampling_rate=RATE, return_tensors="pt"
            )
        return self.model.model.encoder(heard.input_features.to(self.device)).last_hidden_state

    def _decode(self, states: torch.Tensor, ids: list[int]) -> Any:
        tokens = torch.tensor([ids], device=self.device)
        return self.model(encoder_outputs=(states,), decoder_input_ids=tokens, use_cache=False)

    def _prompt(self, states: torch.Tensor) -> list[int]:
        config = self.model.generation_config
        start, task = [config.decoder_start_token_id], []
        if languages := getattr(config, "lang_to_id", None):
            if self.language is None:
                ids = list(languages.values())
                language = ids[self._decode(states, start).logits[0, 0, ids].argmax()]
            elif (language := languages.get(f"<|{self.language.lower()}|>")) is None:
                raise SettingError(f"language must be a code such as en, not {self.language!r}.")
            task = [language, config.task_to_id["transcribe"]]
        return [*start, *task, config.no_timestamps_token_id]

    def _transcribe(self, states: torch.Tensor, prompt: list[int], seconds: float) -> list[str]:
        # Whisper's own `generate` would choose the prompt again, and can start over.
        options = copy.deepcopy(self.model.generation_config)
        options.max_length = len(prompt) + math.ceil(TOKENS_A_SECOND * seconds) + 4
        ids = GenerationMixin.generate(
            self.model,
            generation_config=options,
            encoder_outputs=BaseModelOutput(states),
            decoder_input_ids=torch.tensor([prompt], device=self.device),
        )
        text = self.processor.tokenizer.decode(
            ids[0], skip_special_tokens=True, clean_up_tokenization_spaces=False
        )
        return tidy(text).split()

    def _align(
        self, states: torch.Tensor, prompt: list[int], words: list[str], seconds: float
    ) -> np.ndarray:
        """While it predicts a token, the decoder attends to where that token is spoken."""
        encode = self.processor.tokenizer.encode
        pieces = [
            encode(f" {word.lower()}", add_special_tokens=False, split_special_tokens=True)
            for word in words
        ]
        ids = [*prompt, *(token for piece in pieces for token in piece)]
        frames = int(seconds / FRAME)
        if not words or len(ids) > min(frames, self.model.config.max_target_positions):
            return evenly(words, seconds)
        weights = self._attention(states, ids, frames)  # (heads, tokens, frames)
        weights = (weights - weights.mean(1, keepdims=True)) / (
            weights.std(1, keepdims=True) + 1e-9
        )
        # Rows: one for the silence before, one for each token, and one for the end of the text.
        affinity = median_filter(weights, size=(1, 1, 7)).mean(axis=0)[len(prompt) - 2 :]
        starts = monotonic_starts(affinity)[1:]
        edges = FRAME * starts[np.cumsum([0, *map(len, pieces)])]
        return np.column_stack([edges[:-1], edges[1:]])

    def _attention(self, states: torch.Tensor, ids: list[int], frames: int) -> np.ndarray:
        """Of the heads that follow time. Fused attention keeps no weights, so they are redone."""
        layers, seen = self.model.model.decoder.layers, {}
        heads = self.model.generation_config.alignment_heads
        with ExitStack() as hooks:
            for attention in {layers[layer].encoder_attn for layer, _ in heads}:
                for part in (attention.q_proj, attention.k_proj):
                    hooks.enter_context(
                        part.register_forward_hook(lambda m, _, y: seen.update({m: y[0]}))
                    )
            self._decode(states, ids)
        found = []
        for layer, head in heads:
            attention = layers[layer].encoder_attn
            q, k = (
                seen[p].unflatten(1, (attention.num_heads, -1))[:, head]
                for p in (attention.q_proj, attention.k_proj)
            )
            found.append((q @ k[:frames].T * attention.scaling).float().softmax(dim=1))
        return torch.stack(found).cpu().numpy()
