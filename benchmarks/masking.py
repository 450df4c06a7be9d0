"""Perturbed Masking on a CPU: its speed against n x n passes, its agreement and its memory.

    python -m benchmarks.masking [MODEL_DIR]

MODEL_DIR is a saved RoBERTa + MLP, whose fine-tuned encoder is then checked for agreement too.
"""

import resource
import sys
import time

import numpy as np
import torch

import msa_lib
from benchmarks import plain_encoder
from msa_lib.data.datasets import load_dataset
from msa_lib.data.pretrained import TextCoder, load_network
from msa_lib.data.words import words_of
from msa_lib.evaluation.records import hardware
from msa_lib.models.absa.graphs import decode
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa.induction import Inducer

ENCODER = "roberta-base"
COMPARED = 30  # sentences, drawn at random


def memory(coder, sentences):
    """Comes first, since a process's peak never falls."""
    words = [word for words in sentences for word in words][:120]
    fast, started = Inducer(wrap(load_network(ENCODER)), coder, fast=True), time.perf_counter()
    fast.tree(words)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"120 words: {time.perf_counter() - started:.0f} s, {peak:.1f} GB", flush=True)


def speed(coder, sentences):
    network, encoder = load_network(ENCODER), wrap(load_network(ENCODER))
    exact, fast = Inducer(encoder, coder), Inducer(encoder, coder, fast=True)

    def plain(words):
        s = exact.sentence(words)
        return decode(plain_encoder.impact_matrix(network, s.ids, s.word_of, s.mask_id, s.layer))

    ways = {
        "n x n fp32": plain,
        "every pair, fp32": exact.tree,
        "every pair, reduced": lambda words: decode(fast.impact(words)),
        "screened, reduced": fast.tree,
    }
    for length, count in ((19, 3), (35, 1)):
        timed, times, trees = [words for words in sentences if len(words) == length][:count], {}, {}
        for name, tree in ways.items():
            tree(timed[0][:5])  # warm up
            started = time.perf_counter()
            trees[name] = [tree(words) for words in timed]
            times[name] = (time.perf_counter() - started) / len(timed)
            ratio, same = times["n x n fp32"] / times[name], trees[name] == trees["n x n fp32"]
            print(f"{length} words, {name}: {times[name]:.2f} s; {ratio:.1f}x; same trees: {same}")


def agreement(name, encoder, coder, sentences):
    drawn = [sentences[k] for k in np.random.default_rng(0).permutation(len(sentences))[:COMPARED]]
    exact, fast = (
        np.concatenate([inducer.tree(words).heads for words in drawn])
        for inducer in (Inducer(encoder, coder), Inducer(encoder, coder, fast=True))
    )
    print(
        f"{name}: {(exact == fast).mean():.1%} of {len(exact)} arcs agree, "
        f"in sentences of up to {max(map(len, drawn))} words",
        flush=True,
    )


if __name__ == "__main__":
    print(hardware(None), "torch", torch.__version__)
    coder = TextCoder.of(ENCODER)
    sentences = list(map(words_of, dict.fromkeys(load_dataset("laptop14").validation.texts)))
    memory(coder, sentences)
    speed(coder, sentences)
    agreement("pretrained", wrap(load_network(ENCODER)), coder, sentences)
    for folder in sys.argv[1:]:
        agreement("fine-tuned", msa_lib.load(folder, "cpu").model.encoder, coder, sentences)
