"""A saved BERT-base, from raw sentences to labels, against transformers' pipeline."""

import tempfile

import numpy as np
import pandas as pd
import torch
import transformers

import msa_lib
from benchmarks.measuring import DEVICE, ratios, seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.data.forest import NEUTRAL
from msa_lib.papers import aobert
from msa_lib.papers.aobert.task import PieceTask
from msa_lib.training.grid import fit_one

ENCODER = "google-bert/bert-base-uncased"
TRAINED_ON, PREDICTED, TRIED_ON, BATCH_SIZES = 400, 600, 64, (4, 8, 16, 32)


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


def rows():
    sst, found = load_dataset("sst"), {}
    table = polar_sentences(sst.train).sample(TRAINED_ON, random_state=0)
    splits = load_dataset(table, "utterances")
    variant = aobert.PAPER.variants["bert-text-short"].with_settings(head="plain")
    fit = fit_one(PieceTask(splits.train, splits.validation), "bert-text", variant, 0, DEVICE)
    texts = polar_sentences(sst.test).text.sample(PREDICTED, random_state=0).tolist()
    with tempfile.TemporaryDirectory() as folder:
        fit.save(folder)
        model = msa_lib.load(folder)
        model.predict(texts[:TRIED_ON])  # warm up
        ours = seconds(lambda: found.update(ours=model.predict(pd.DataFrame({"text": texts}))))
    for dtype in ("float32", "bfloat16"):
        network = as_transformers(fit.model()).to(getattr(torch, dtype))
        pipeline = transformers.pipeline(
            "text-classification", network, tokenizer=ENCODER, device="cpu"
        )

        def run(some, size, pipeline=pipeline):
            return seconds(lambda: found.update(theirs=pipeline(some, batch_size=size)))

        run(texts[:TRIED_ON], 8)  # warm up
        theirs = run(texts, min(BATCH_SIZES, key=lambda size: run(texts[:TRIED_ON], size)))
        same = np.mean(found["ours"].label == [each["label"] for each in found["theirs"]])
        rival = f"pipeline in {dtype}; {same:.1%} of labels agree"
        yield from ratios(f"`bert-text`: predicting {PREDICTED} sentences", ours, **{rival: theirs})
