"""Pretrained encoders and their tokenizers, by hub name or from a folder."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

from msa_lib.errors import DataError

MAX_TOKENS = 512
# The hub's short names only redirect to these.
_FULL_NAMES = {
    "roberta-base": "FacebookAI/roberta-base",
    "roberta-large": "FacebookAI/roberta-large",
    "xlm-roberta-base": "FacebookAI/xlm-roberta-base",
    "bert-base-uncased": "google-bert/bert-base-uncased",
    "bert-large-uncased": "google-bert/bert-large-uncased",
}


class Pieces(NamedTuple):
    ids: np.ndarray  # (tokens,) with the start and end tokens
    spans: np.ndarray  # (tokens, 2) in characters; empty for the start and end tokens


@dataclass(frozen=True)
class TextCoder:
    """All that an encoder needs besides its weights, as plain JSON values."""

    config: dict[str, Any]
    tokenizer_json: str
    mask_id: int | None
    max_tokens: int

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        tokenizer = Tokenizer.from_str(self.tokenizer_json)
        tokenizer.no_truncation()
        tokenizer.no_padding()
        tokenizer.encode_special_tokens = True  # "<mask>" in a user's text is just text
        return tokenizer

    def pieces(self, texts: Sequence[str]) -> list[Pieces]:
        return [
            Pieces(
                np.array(coded.ids, dtype=np.int64),
                np.array(coded.offsets, dtype=int).reshape(-1, 2),
            )
            for coded in self._tokenizer.encode_batch(list(texts))
        ]

    def untrained(self) -> Any:
        """The network alone, to take saved weights."""
        transformers = _transformers()
        # An "implementation" setting can name a kernel on the hub, which would be fetched and run.
        settings = {key: value for key, value in self.config.items() if "implementation" not in key}
        config = transformers.AutoConfig.for_model(**settings)
        return transformers.AutoModel.from_config(config, trust_remote_code=False)

    @classmethod
    def of(cls, name: str) -> "TextCoder":
        return _coder(name, fingerprint(name))


def window(pieces: Pieces, keep: np.ndarray, limit: int) -> Pieces:
    """At most `limit` tokens, centred on those in `keep`, with the start and end tokens."""
    if len(pieces.ids) <= limit:
        return pieces
    first, last = np.flatnonzero(keep)[[0, -1]]
    inner = limit - 2
    if last - first >= inner:
        raise DataError(f"An aspect of {last - first + 1} tokens is over the encoder's {inner}.")
    start = np.clip((first + last + 2 - inner) // 2, 1, len(pieces.ids) - 1 - inner)
    chosen = [0, *range(start, start + inner), -1]
    return Pieces(pieces.ids[chosen], pieces.spans[chosen])


def load_network(name: str, for_masked_words: bool = False) -> Any:
    """Weights come from safetensors or a weights-only pickle; a model's own code is never run."""
    import torch

    return load(
        "AutoModelForMaskedLM" if for_masked_words else "AutoModel", name, dtype=torch.float32
    )


def fingerprint(name: str) -> str:
    """Changes when the files behind `name` do."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        return _revision(name)
    files = sorted(file for file in folder.iterdir() if file.is_file())
    stamps = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(json.dumps(stamps).encode()).hexdigest()


@cache
def _revision(name: str) -> str:
    load("AutoConfig", name)
    path = _transformers().utils.cached_file(_FULL_NAMES.get(name, name), "config.json")
    return f"{name}@{Path(path).parent.name}"  # the hub's cache names a folder after its commit


@cache
def _coder(name: str, version: str) -> TextCoder:
    config, tokenizer = load("AutoConfig", name), load("AutoTokenizer", name)
    settings = {
        k: v for k, v in json.loads(config.to_json_string(use_diff=False)).items() if k[0] != "_"
    }
    positions = getattr(config, "max_position_embeddings", MAX_TOKENS)
    positions -= 2 if "roberta" in config.model_type else 0
    limit = min(MAX_TOKENS, tokenizer.model_max_length, positions)
    return TextCoder(settings, tokenizer.backend_tokenizer.to_str(), tokenizer.mask_token_id, limit)


def _transformers() -> Any:
    import transformers  # slow to import

    return transformers


def load(kind: str, name: str, **options: Any) -> Any:
    transformers = _transformers()
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # or each load lists the pretraining head as unused
    logging.disable_progress_bar()
    folder = Path(name).expanduser()
    try:
        source = str(folder) if folder.is_dir() else _FULL_NAMES.get(name, name)
        return getattr(transformers, kind).from_pretrained(
            source, trust_remote_code=False, **options
        )
    except (OSError, ValueError) as error:
        raise DataError(
            f"Cannot load the model {name!r}. Give a name on huggingface.co, or a folder written "
            f"by `save_pretrained`.\n{error}"
        ) from error
    finally:
        logging.set_verbosity(verbosity)
