"""The `msa` command. Each subcommand imports what it needs, so that `--help` is instant."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from msa_lib.errors import DataError, MsaError, SettingError
from msa_lib.media.files import IMAGE_ENCODER, WHISPER

_COLUMNS = "our names for a table's, such as text=Review,label=Stars"


def run(arguments: argparse.Namespace) -> None:
    from msa_lib.notebook.execute import run_chapter

    folder = run_chapter(arguments.chapter, dict(arguments.parameters), arguments.out)
    print(f"Wrote report.html, {arguments.chapter}.ipynb, results.json and model/ in {folder}")


def predict(arguments: argparse.Namespace) -> None:
    from msa_lib import load
    from msa_lib.data.writing import write_table

    out, source = arguments.out, arguments.input
    if out and out.is_dir():
        raise SettingError(f"--out must be a file, and {out} is a folder.")
    if out and out.exists() and source.exists():
        inputs = [source, *(source.iterdir() if source.is_dir() else ())]
        if any(file.exists() and out.samefile(file) for file in inputs):
            raise SettingError("--out is the input file, which would be lost.")
    model = load(arguments.model, arguments.device, arguments.precision)
    write_table(model.stream(source, arguments.columns), out)


def extract(arguments: argparse.Namespace) -> None:
    from msa_lib.media.extract import extract

    options = {name: value for name, value in vars(arguments).items() if name != "action"}
    for note in extract(**options):
        print(note)
    print(f"Wrote utterances.csv and features/ in {arguments.out}")


def list_data(arguments: argparse.Namespace) -> None:
    from msa_lib.data.catalogue import CATALOGUE
    from msa_lib.data.datasets import SAMPLE

    for name, entry in CATALOGUE.items():
        state = (
            "cached" if all(file.is_cached() for file in entry.files.values()) else "not fetched"
        )
        print(f"{name}: {entry.title} ({state})\n  by {entry.made_by}\n  {entry.terms}")
    print(f"{SAMPLE}: a few model-written examples, bundled for trying things out")


def fetch_data(arguments: argparse.Namespace) -> None:
    from msa_lib.data.catalogue import CATALOGUE

    if arguments.name not in CATALOGUE:
        raise DataError(f"No data set {arguments.name!r}. Choose from: {', '.join(CATALOGUE)}.")
    print(*CATALOGUE[arguments.name].fetch().values(), sep="\n")


def check_data(arguments: argparse.Namespace) -> None:
    from msa_lib.data.datasets import load_dataset
    from msa_lib.figures.tables import splits_frame, streams_frame

    splits = load_dataset(arguments.dataset, arguments.kind, arguments.columns)
    print(splits_frame(splits.describe()).to_string())
    if hasattr(splits.train, "streams"):
        print(streams_frame(splits.train.streams()).to_string(header=False))
    for note in splits.notes:
        print(note)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="msa", description="Re-run and test sentiment papers.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    command = commands.add_parser("run", help="run a chapter; write its report, results and model")
    command.add_argument("chapter", metavar="CHAPTER")
    command.add_argument(
        "-p", dest="parameters", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"),
        help="set one of the chapter's parameters",
    )  # fmt: skip
    command.add_argument("--out", metavar="DIR", help="default: a new folder in runs/")
    command.set_defaults(action=run)

    command = commands.add_parser("predict", help="label each row of a file with a saved model")
    command.add_argument("model", metavar="MODEL_DIR")
    command.add_argument(
        "input",
        metavar="INPUT",
        type=Path,
        help="a table, a file of sentences, anything in a training format, or a video",
    )
    command.add_argument(
        "--out",
        metavar="FILE",
        type=Path,
        help=".csv, .tsv, .jsonl or .xlsx; default: CSV on stdout",
    )
    command.add_argument("--columns", metavar="NAMES", help=_COLUMNS)
    command.add_argument(
        "--precision", default="auto", help="auto: 16-bit encoders where faster; or float32"
    )
    command.add_argument("--device", default="cpu", help="auto, cpu, cuda, cuda:N or mps")
    command.set_defaults(action=predict)

    command = commands.add_parser("extract", help="turn video or sound files into a data set")
    command.add_argument("source", metavar="FOLDER", type=Path, help="or one file")
    command.add_argument("--out", metavar="DIR", type=Path, required=True)
    command.add_argument("--table", type=Path, help="of segments; default: one in FOLDER, if any")
    command.add_argument("--language", metavar="CODE", help="such as en; default: told by ear")
    command.add_argument("--whisper", metavar="NAME", default=WHISPER, help="default: %(default)s")
    command.add_argument(
        "--image-encoder", metavar="NAME", default=IMAGE_ENCODER, help="default: %(default)s"
    )
    command.add_argument("--device", default="auto", help="auto, cpu, cuda, cuda:N or mps")
    command.set_defaults(action=extract)

    data = commands.add_parser("data", help="list, fetch and check data sets")
    actions = data.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show the catalogue").set_defaults(action=list_data)
    command = actions.add_parser("fetch", help="download a data set into the cache")
    command.add_argument("name", metavar="NAME")
    command.set_defaults(action=fetch_data)
    command = actions.add_parser("check", help="show counts, labels and overlap between splits")
    command.add_argument("dataset", metavar="NAME_OR_PATH")
    command.add_argument(
        "--kind", help="trees, aspects, dialogues or utterances; default: by content"
    )
    command.add_argument("--columns", metavar="NAMES", help=_COLUMNS)
    command.set_defaults(action=check_data)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        arguments.action(arguments)
    except BrokenPipeError:  # as when the output goes to `head`
        sys.stdout = None
        return 1
    except (MsaError, OSError) as error:
        print(f"msa: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("msa: stopped. The same command goes on from what was saved.", file=sys.stderr)
        return 130
    return 0
