"""Where the library keeps files, and how it writes them."""

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from msa_lib.errors import FormatError

PACKAGE = Path(__file__).parent
# A wheel carries the book inside the package; a checkout has it alongside.
BOOK = PACKAGE / "book" if (PACKAGE / "book").is_dir() else PACKAGE.parent / "book"


def cache_folder() -> Path:
    """`MSA_CACHE_DIR`, or the user's cache folder."""
    import pooch

    return Path(os.environ.get("MSA_CACHE_DIR") or pooch.os_cache("msa_lib")).expanduser()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a file to write, which takes the place of `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: Any, indent: int | None = 1) -> None:
    with replacing(path) as partial:
        text = json.dumps(content, indent=indent, allow_nan=False)
        partial.write_text(text + "\n", encoding="utf-8")


def read_versioned_json(path: Path, newest: int) -> dict[str, Any]:
    """Read a JSON object whose `format` is one that this release knows."""
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
        known = 1 <= content["format"] <= newest
    except OSError as error:
        raise FormatError(f"Cannot read {path}: {error.strerror}.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise FormatError(f"{path} is damaged, or was not written by msa_lib.") from error
    if not known:
        raise FormatError(
            f"{path} has format {content['format']}; this release reads up to {newest}. "
            "Upgrade msa_lib."
        )
    return content
