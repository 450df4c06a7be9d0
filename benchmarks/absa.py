"""Fine-tuning against a plain loop and transformers' Trainer.

python -m benchmarks.absa [DEVICE [ENCODER]]
"""

import sys
import tempfile
import time

import numpy as np
import torch
import transformers

from benchmarks import plain_encoder
from benchmarks.rntn import seconds
from msa_lib.data.datasets import load_dataset
from msa_lib.data.pretrained import load_network
from msa_lib.evaluation.records import hardware
from msa_lib.papers.absa.task import AspectTask
from msa_lib.papers.absa.variants import VARIANTS
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.device import choose_device, reduced_precision
from msa_lib.training.loop import Trainer

DEVICE = choose_device(sys.argv[1] if len(sys.argv) > 1 else "cpu")
ENCODER = sys.argv[2] if len(sys.argv) > 2 else "FacebookAI/roberta-base"
ON_CPU = DEVICE.type == "cpu"
ROWS_PER_BATCH = 32
PLAIN_STEPS = 6 if ON_CPU else None  # the plain loop is timed over these, and scaled to an epoch
SHARE = 4 if ON_CPU else 1  # on a CPU, an "epoch" is every fourth sentence of Rest14


def our_epoch(aspects):
    task, variant = (
        AspectTask(aspects, aspects, {}, DEVICE),
        VARIANTS["roberta-mlp"].with_settings(encoder=ENCODER),
    )
    trainer, batcher = (
        Trainer(task.seeded_model(variant, 0), variant.recipe, DEVICE),
        task.batcher(variant),
    )
    trainer.train_epoch(batcher, 0, 0)  # warm up
    return seconds(lambda: trainer.train_epoch(batcher, 0, 1))


def plain_epoch(rows):
    model = plain_encoder.RowPerAspect(load_network(ENCODER)).to(DEVICE).train()
    optimiser = torch.optim.AdamW(model.parameters(), 2e-5)
    batches = shuffled_batches(len(rows), ROWS_PER_BATCH, np.random.default_rng(0))
    batches = [plain_encoder.collate([rows[i] for i in batch]) for batch in batches]

    def step(batch):
        model(**{name: tensor.to(DEVICE) for name, tensor in batch.items()})["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    step(batches[-1])  # warm up
    elapsed = seconds(lambda: [step(batch) for batch in batches[:PLAIN_STEPS]])
    tokens = [batch["input_ids"].numel() for batch in batches]
    return elapsed * sum(tokens) / sum(tokens[:PLAIN_STEPS])


def trainer_epoch(rows, rows_per_batch):
    """transformers' Trainer with bf16, length grouping and fused AdamW, in its second epoch."""
    ends = []

    class Clock(transformers.TrainerCallback):
        def on_epoch_end(self, *arguments, **options):
            seconds(lambda: None)  # waits for the device
            ends.append(time.perf_counter())

    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=rows_per_batch,
            num_train_epochs=2,
            use_cpu=ON_CPU,
            bf16=True,
            train_sampling_strategy="group_by_length",
            optim="adamw_torch_fused",
            save_strategy="no",
            logging_strategy="no",
            report_to=[],
            disable_tqdm=True,
            dataloader_pin_memory=not ON_CPU,
        )
        model = plain_encoder.RowPerAspect(load_network(ENCODER))
        trainer = transformers.Trainer(
            model, settings, plain_encoder.collate, rows, callbacks=[Clock()]
        )
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return ends[1] - ends[0]


def fine_tuning():
    train = load_dataset("rest14").train
    aspects = train.take(np.flatnonzero(train.units % SHARE == 0))
    rows = plain_encoder.rows_of(aspects, transformers.AutoTokenizer.from_pretrained(ENCODER))
    ours = our_epoch(aspects)
    print(f"fine-tuning on {len(aspects)} aspects: {ours:.1f} s", flush=True)
    # Trainer gets as many aspects to a step as we have, so it takes as few optimiser steps.
    same_step = round(
        VARIANTS["roberta-mlp"].recipe.batch_size * len(rows) / len(set(aspects.texts))
    )
    for name, theirs in (
        ("plain fp32", plain_epoch(rows)),
        ("Trainer", trainer_epoch(rows, same_step)),
    ):
        print(f"  {name}: {theirs:.1f} s; {theirs / ours:.1f}x", flush=True)


if __name__ == "__main__":
    card = None if ON_CPU else torch.cuda.get_device_name(DEVICE)
    print(hardware(card), "torch", torch.__version__, "in", reduced_precision(DEVICE))
    fine_tuning()
