"""A model of `plain_encoder.py`, in a plain float32 loop and in transformers' Trainer."""

import tempfile
import time

import numpy as np
import torch
import transformers

from benchmarks.measuring import DEVICE, ON_CPU, seconds
from benchmarks.plain_encoder import collate
from msa_lib.training.batching import shuffled_batches
from msa_lib.training.device import reduced_precision

ROWS_PER_BATCH = 32
TIMED_BATCHES = 2 if ON_CPU else None  # the plain ways are scaled from these, by their tokens


def _scaled(work, rows):
    batches = shuffled_batches(len(rows), ROWS_PER_BATCH, np.random.default_rng(0))
    batches = [collate([rows[i] for i in batch]) for batch in batches]
    tokens = [batch["input_ids"].numel() for batch in batches]

    def run(some):
        for batch in some:
            work({name: tensor.to(DEVICE) for name, tensor in batch.items()})

    run([collate(rows[:4])])  # warm up
    return seconds(lambda: run(batches[:TIMED_BATCHES])) * sum(tokens) / sum(tokens[:TIMED_BATCHES])


def plain_epoch(model, rows):
    optimiser = torch.optim.AdamW(model.to(DEVICE).train().parameters(), 2e-5)

    def step(batch):
        model(**batch)["loss"].backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        optimiser.zero_grad()

    return _scaled(step, rows)


@torch.no_grad()
def plain_predictions(model, rows):
    model.to(DEVICE).eval()
    return _scaled(lambda batch: model(**batch)["logits"].cpu(), rows)


def trainer_epoch(model, rows, rows_per_batch):
    """With 16 bits, length grouping and fused AdamW. The faster of two epochs counts."""
    marks = []

    class Clock(transformers.TrainerCallback):
        def on_epoch_end(self, *arguments, **options):
            seconds(lambda: None)  # waits for the device
            marks.append(time.perf_counter())

        on_epoch_begin = on_epoch_end

    with tempfile.TemporaryDirectory() as scratch:
        settings = transformers.TrainingArguments(
            scratch,
            per_device_train_batch_size=rows_per_batch,
            num_train_epochs=2,
            use_cpu=ON_CPU,
            bf16=reduced_precision(DEVICE) == torch.bfloat16,
            fp16=reduced_precision(DEVICE) == torch.float16,
            train_sampling_strategy="group_by_length",
            optim="adamw_torch_fused",
            save_strategy="no",
            logging_strategy="no",
            report_to=[],
            disable_tqdm=True,
            dataloader_pin_memory=not ON_CPU,
        )
        trainer = transformers.Trainer(model, settings, collate, rows, callbacks=[Clock()])
        trainer.remove_callback(transformers.PrinterCallback)
        trainer.train()
    return float(np.diff(marks)[::2].min())
