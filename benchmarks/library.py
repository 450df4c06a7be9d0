"""What a reader waits for in Python: loading, parsing, the bootstrap and figures."""

import io
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measuring import apart, peak_gb, seconds, wait
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import KINDS, load_dataset
from msa_lib.data.sentences import parse_sentences
from msa_lib.data.treebank import read_treebank
from msa_lib.evaluation.intervals import estimate
from msa_lib.evaluation.metrics import Groups, f1
from msa_lib.figures.labels import agreement, label_histogram
from tests.helpers import own_table

NOT_TIMED = ("mosi-aligned",)  # a large download


def loading(name):
    CATALOGUE[name].fetch()
    return lambda: load_dataset(name)


def treebank(times, folder):
    path = folder / "trees.txt"
    path.write_text(CATALOGUE["sst"].fetch()["train"].read_text() * times)
    return lambda: read_treebank(path)


def table(times, folder, kind):
    own_table(count=10_000 * times).to_csv(folder / "table.csv", index=False)
    return lambda: load_dataset(folder / "table.csv", kind)


def parsing(times, folder):
    texts = load_dataset("sst").train.texts[: 800 * times]
    parse_sentences(["Loading the parser."])
    return lambda: parse_sentences(texts)


def bootstrap(times, folder):
    gold, *guesses = np.random.default_rng(0).integers(7, size=(11, 2_000 * times))
    groups = Groups.of(np.arange(len(gold)))

    def compare():
        seeds = [f1(gold, guess, groups, "weighted", range(7)) for guess in guesses]
        estimate(seeds[:5], seeds[5:])

    return compare


def figures(times, folder):
    train = load_dataset(own_table("scores", 3_000 * times), "utterances").train

    def draw():
        for figure in label_histogram(train, "utterances"), agreement(train, train.scores + 1, []):
            figure.savefig(io.BytesIO(), dpi=130)

    return draw


def measure(prepare, times, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        work = prepare(times, Path(folder), *arguments) if times else prepare(*arguments)
        return seconds(work), peak_gb()


def rows():
    for name, entry in CATALOGUE.items():
        if entry.kind in KINDS and name not in NOT_TIMED:
            yield wait(f"Loading `{name}`", apart(measure, loading, None, name))
    works = {
        "Reading 8,544 trees": [treebank],
        **{
            f"Loading a table of 10,000 {kind}": [table, kind] for kind in ("aspects", "utterances")
        },
        "Loading a table of 10,000 turns": [table, "dialogues"],
        "Parsing 800 sentences": [parsing],
        "A paired bootstrap of F1: 2,000 groups, 5 seeds": [bootstrap],
        "Two figures of 2,100 examples": [figures],
    }
    for work, (prepare, *arguments) in works.items():
        yield wait(work, *(apart(measure, prepare, times, *arguments) for times in (1, 10)))
