"""Finding video and sound files, and the models that read them by default."""

from pathlib import Path

from msa_lib.errors import DataError

WHISPER, IMAGE_ENCODER = "openai/whisper-base", "facebook/dinov2-small"

_VIDEO = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".mpg", ".mpeg", ".3gp")
_SOUND = (".wav", ".mp3", ".m4a", ".flac", ".ogg", ".opus", ".aac")
MEDIA = (*_VIDEO, *_SOUND)


class MediaError(DataError):
    """A fault of one file, which need not stop the others."""


def is_media(path: Path) -> bool:
    return path.suffix.lower() in MEDIA and path.is_file()


def media_files(source: Path) -> dict[str, Path]:
    """By video id, which is a file's name without its ending. Folders within are searched too."""
    inside = sorted(source.rglob("*")) if source.is_dir() else []
    visible = [p for p in inside if not any(s.startswith(".") for s in p.relative_to(source).parts)]
    found: dict[str, Path] = {}
    for path in filter(is_media, [source, *visible]):
        if (video := path.stem.strip()) in found:
            raise DataError(f"{found[video]} and {path} would have the same id. Rename one.")
        found[video] = path
    if not found:
        raise DataError(f"{source} has no video or sound file, such as .mp4 or .wav.")
    return found
