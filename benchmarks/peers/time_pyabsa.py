"""PyABSA's cheapest encoder model, padded to the longest sentence, with no validation or saving."""

import json
import sys
import time
from pathlib import Path

import requests
import spacy
import torch


def offline(*arguments, **options):
    raise requests.ConnectionError


requests.get = offline  # on import it would ask its authors' servers for news


def main(device):
    spacy.load = lambda name: spacy.blank("en")  # it loads a parser that this model never uses
    from pyabsa import AspectPolarityClassification as apc
    from pyabsa.tasks.AspectPolarityClassification.instructor import apc_instructor

    job, found = json.loads(Path("job.json").read_text()), {}
    data = Path("integrated_datasets/apc_datasets/mine")
    data.mkdir(parents=True)
    lines = [f"{before} $T$ {after}\n{term}\n{k}\n" for before, term, after, k in job["rows"]]
    (data / "mine.train.dat.apc").write_text("".join(lines))
    # It counts its classes in the test file, so that has one row of each.
    (data / "mine.test.dat.apc").write_text("".join({line[-2]: line for line in lines}.values()))

    class Clock(apc_instructor.tqdm):
        def __iter__(self):
            started = time.perf_counter()
            yield from super().__iter__()
            found.setdefault("epoch", time.perf_counter() - started)

    apc_instructor.tqdm = Clock
    config = apc.APCConfigManager.get_apc_config_english()
    config.model, config.pretrained_bert = apc.APCModelList.BERT_MLP, job["encoder"]
    config.max_seq_len, config.batch_size = job["longest"], job["batch_size"]
    config.num_epoch, config.log_step, config.cache_dataset = 1, 10**6, False
    config.use_bert_spc, config.use_amp = False, device != "cpu"
    trainer = apc.APCTrainer(config, str(data), checkpoint_save_mode=0, auto_device=device)
    model = trainer.load_trained_model()
    texts = [f"{before}[B-ASP]{term}[E-ASP]{after}" for before, term, after, _ in job["rows"]]
    started = time.perf_counter()
    with torch.no_grad():
        answers = model.predict(texts, print_result=False, merge_results=False)
    found["predicting"] = time.perf_counter() - started
    assert len(answers) == len(texts)
    Path("seconds.json").write_text(json.dumps(found))


if __name__ == "__main__":
    main(sys.argv[1])
