"""Prediction from raw rows: `python -m benchmarks.predict [encoder] [streaming]`."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import torch
import transformers

import msa_lib
from benchmarks.rntn import seconds
from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import load_dataset
from msa_lib.data.forest import NEUTRAL
from msa_lib.evaluation.records import hardware
from msa_lib.papers import aobert, ket, rntn
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.papers.ket.knowledge import load_knowledge
from msa_lib.papers.ket.task import DialogueTask
from msa_lib.papers.rntn.task import TreeTask
from msa_lib.training.grid import fit_one

CPU, ENCODER = torch.device("cpu"), "google-bert/bert-base-uncased"
TRAINED_ON, TRIED_ON, BATCH_SIZES = 1_000, 128, (1, 4, 8, 16, 32)
# The command reports its own peak memory: `ru_maxrss` would start from this process's.
MSA = "from msa_lib.cli import main; assert not main(); print(open('/proc/self/status').read())"


def polar_sentences(forest):
    labels = forest.labels[forest.roots]
    names = np.where(labels > NEUTRAL, "positive", "negative")
    return pd.DataFrame({"text": forest.texts, "label": names})[labels != NEUTRAL]


def as_transformers(model):
    """With a plain head, our text-only model is transformers' sentence classifier."""
    theirs = transformers.BertForSequenceClassification.from_pretrained(ENCODER).eval()
    bert, ours = theirs.bert, model.encoder
    bert.embeddings.word_embeddings, bert.embeddings.LayerNorm = ours.words, ours.norm
    bert.embeddings.position_embeddings = ours.places
    bert.embeddings.token_type_embeddings.weight.data.zero_()
    for layer, block in zip(bert.encoder.layer, ours.layers, strict=True):
        joined, attention = block.query_key_value, layer.attention.self
        for k, part in enumerate((attention.query, attention.key, attention.value)):
            part.weight.data, part.bias.data = joined.weight.chunk(3)[k], joined.bias.chunk(3)[k]
        layer.attention.output.dense, layer.attention.output.LayerNorm = block.merge, block.norm1
        layer.intermediate.dense, layer.output.dense = block.up, block.down
        layer.output.LayerNorm = block.norm2
    bert.pooler.dense, theirs.classifier = model.pooler, model.FC
    theirs.config.id2label = {0: "negative", 1: "positive"}
    return theirs


def encoder(folder):
    sst = load_dataset("sst")
    splits = load_dataset(
        polar_sentences(sst.train).sample(TRAINED_ON, random_state=0), "utterances"
    )
    variant = aobert.PAPER.variants["bert-text-short"].with_settings(head="plain")
    fit = fit_one(PieceTask(splits.train, splits.validation), "bert-text", variant, 0, CPU)
    fit.save(folder)
    rows = polar_sentences(sst.test)[["text"]]
    texts, found = rows.text.tolist(), {}
    model = msa_lib.load(folder)
    model.predict(rows[:TRIED_ON])  # warm up
    ours = seconds(lambda: found.update(ours=model.predict(rows)))
    print(f"BERT-base on {len(rows):,} sentences: {len(rows) / ours:.0f} a second", flush=True)
    for dtype in (torch.float32, torch.bfloat16):
        network = as_transformers(fit.model()).to(dtype)
        pipeline = transformers.pipeline(
            "text-classification", network, tokenizer=ENCODER, device="cpu"
        )

        def run(some, size, pipeline=pipeline):
            return seconds(lambda: found.update(theirs=pipeline(some, batch_size=size)))

        run(texts[:TRIED_ON], 8)  # warm up
        size = min(BATCH_SIZES, key=lambda size: run(texts[:TRIED_ON], size))
        theirs = run(texts, size)
        same = np.mean(found["ours"].label == [each["label"] for each in found["theirs"]])
        print(
            f"  pipeline in {dtype}, batches of {size}: {len(rows) / theirs:.0f} a second; "
            f"{theirs / ours:.1f}x; {same:.2%} of labels the same",
            flush=True,
        )
    some = rows[:TRIED_ON]
    for precision in ("auto", "float32"):
        model = msa_lib.load(folder, precision=precision)
        alone = [model.predict(text).p_positive[0] for text in some.text]
        gap = np.abs(model.predict(some).p_positive - alone).max()
        print(f"  one row against a batch, precision {precision}: at most {gap:.1e} apart")


def timed_command(name, count, *arguments):
    started = time.perf_counter()
    status = subprocess.check_output([sys.executable, "-c", MSA, "predict", *arguments], text=True)
    elapsed, memory = time.perf_counter() - started, int(status.split("VmHWM:")[1].split()[0]) / 1e3
    print(f"msa predict, {count:,} {name}: {elapsed:.1f} s, {memory:.0f} MB", flush=True)


def streaming(folder):
    sst, meld = load_dataset("sst"), load_dataset("meld")
    task = TreeTask(sst.train, sst.validation)
    fit_one(task, "rntn", rntn.PAPER.variants["rntn"], 0, CPU).save(folder / "rntn")
    task = DialogueTask(meld.train, meld.validation, load_knowledge("meld", meld.train))
    fit_one(task, "cnn", ket.PAPER.variants["cnn"].with_recipe(epochs=1), 0, CPU).save(
        folder / "ket"
    )
    trees = CATALOGUE["sst"].fetch()["train"].read_text().splitlines()
    path, out = folder / "in.txt", ["--out", folder / "out.csv"]
    for count in (1, 10_000, 1_000_000):
        with path.open("w") as file:
            file.writelines(f"{trees[k % len(trees)]}\n" for k in range(count))
        timed_command("trees", count, folder / "rntn", path, *out)
    turns = meld.train.texts
    for count in (10_000, 1_000_000):
        with path.open("w") as file:  # each dialogue's ten turns are far apart
            file.write("dialogue_id\ttext\n")
            file.writelines(f"{k % (count // 10)}\t{turns[k % len(turns)]}\n" for k in range(count))
        timed_command("turns", count, folder / "ket", path, *out)


if __name__ == "__main__":
    print(hardware(), "torch", torch.__version__)
    transformers.logging.set_verbosity_error()
    for name in sys.argv[1:] or ("encoder", "streaming"):
        with tempfile.TemporaryDirectory() as scratch:
            {"encoder": encoder, "streaming": streaming}[name](Path(scratch))
