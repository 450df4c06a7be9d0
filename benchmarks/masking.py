"""Perturbed Masking on a CPU against n x n passes.

    python -m benchmarks.masking [MODEL_DIR]

Run so, it gives how far the fast trees agree with the exact ones. MODEL_DIR is a saved RoBERTa +
MLP, whose fine-tuned encoder is then checked too.
"""

import sys

import numpy as np

import msa_lib
from benchmarks import plain_encoder
from benchmarks.measuring import peak_gb, ratios, seconds, wait
from msa_lib.data.datasets import load_dataset
from msa_lib.data.pretrained import TextCoder, load_network
from msa_lib.data.words import words_of
from msa_lib.models.absa.graphs import decode
from msa_lib.models.encoder import wrap
from msa_lib.papers.absa.induction import Inducer

ENCODER = "roberta-base"
USUAL_LENGTH = 19
COMPARED = 30  # sentences, drawn at random


def laptop_sentences():
    return list(map(words_of, dict.fromkeys(load_dataset("laptop14").validation.texts)))


def rows():
    coder, sentences, encoder = (
        TextCoder.of(ENCODER),
        laptop_sentences(),
        wrap(load_network(ENCODER)),
    )
    exact, fast = Inducer(encoder, coder), Inducer(encoder, coder, fast=True)
    text = [word for words in sentences for word in words]
    fast.tree(text[:5])  # warm up
    sizes = [(seconds(lambda n=n: fast.tree(text[:n])), peak_gb()) for n in (12, 120)]
    yield wait("Inducing a tree of 12 words", *sizes)
    network, timed = load_network(ENCODER), [w for w in sentences if len(w) == USUAL_LENGTH][:2]

    def plain(words):
        s = exact.sentence(words)
        return decode(plain_encoder.impact_matrix(network, s.ids, s.word_of, s.mask_id, s.layer))

    ways = fast.tree, exact.tree, plain
    *ours, theirs = (
        seconds(lambda tree=tree: list(map(tree, timed))) / len(timed) for tree in ways
    )
    yield from ratios(f"Inducing a tree of {USUAL_LENGTH} words", ours[0], plain=theirs)
    yield from ratios("The same with `fast_induction=False`", ours[1], plain=theirs)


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
    coder, sentences = TextCoder.of(ENCODER), laptop_sentences()
    agreement("pretrained", wrap(load_network(ENCODER)), coder, sentences)
    for folder in sys.argv[1:]:
        agreement("fine-tuned", msa_lib.load(folder, "cpu").model.encoder, coder, sentences)
