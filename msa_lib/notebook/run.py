"""One run of a chapter: its checked parameters, and the results that it writes."""

import math
import shlex
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
import torch

from msa_lib.data.catalogue import CATALOGUE
from msa_lib.data.datasets import SAMPLE, is_own
from msa_lib.data.splits import Splits
from msa_lib.errors import SettingError
from msa_lib.evaluation.records import FORMAT, Answers, Record, provenance, summarise, write_record
from msa_lib.evaluation.verdicts import Claim, Scores, judge
from msa_lib.notebook.parameters import as_bool, as_choices, as_count, output_folder
from msa_lib.papers.goal import CLASS_METRICS, SCORE_METRICS
from msa_lib.papers.paper import Paper
from msa_lib.training.device import choose_device
from msa_lib.training.grid import Fit, Pool
from msa_lib.training.task import Variant
from msa_lib.training.workers import LocalWorkers


class Run:
    def __init__(
        self,
        paper: Paper,
        *,
        dataset: str | Path | pd.DataFrame,
        budget: str = "quick",
        models: str | None = None,
        seeds: int | None = None,
        epochs: int | None = None,
        device: str = "auto",
        workers: int | None = None,
        scheduler: str | None = None,
        gallery: bool = True,
        output_dir: str | None = None,
        **chapter_parameters: object,
    ) -> None:
        if budget not in ("quick", "full"):
            raise SettingError(f"budget must be quick or full, not {budget!r}.")
        is_frame = isinstance(dataset, pd.DataFrame)
        named = "DataFrame" if is_frame else str(dataset)
        self.paper, self.dataset, self.budget = paper, named, budget
        plan = paper.plan(self.dataset, budget)
        self.names = (
            list(plan.models) if models is None else as_choices("models", models, paper.variants)
        )
        self.seeds = {
            name: plan.seeds_of(name) if seeds is None else as_count("seeds", seeds)
            for name in self.names
        }
        self.epochs = None if epochs is None else as_count("epochs", epochs)
        device = paper.auto_device if device == "auto" else device
        self.device = choose_device("auto" if scheduler else str(device))
        self.pool = _pool(workers, scheduler, str(device))
        self.gallery = as_bool("gallery", gallery)
        self.folder = output_folder(paper.chapter, output_dir)
        self.is_sample = self.dataset == SAMPLE
        self.is_own_data = is_own(named) or (isinstance(dataset, Path) and not self.is_sample)
        optional = {"models": models, "seeds": seeds, "epochs": epochs} | chapter_parameters
        changed = {name: value for name, value in optional.items() if value is not None}
        given = {"dataset": self.dataset, "budget": budget} | changed
        options = [part for name, value in given.items() for part in ("-p", name, str(value))]
        self.command = shlex.join(["msa", "run", paper.chapter, *options])
        # The run that the book's record comes from shows itself in the record's place.
        self.makes_record = self.dataset in CATALOGUE and budget == "full" and not changed

    def variants(self, n_train: int) -> dict[str, Variant]:
        """The chosen variants, trained for as long as this data and these parameters ask."""
        tailored = self.paper.variants_for(self.dataset)
        variants = {name: tailored[name] for name in self.names}
        for name, variant in variants.items():
            if variant.recipe and self.is_own_data:
                variant = replace(variant, recipe=variant.recipe.stretched_for(n_train))
            variants[name] = variant.with_recipe(epochs=self.epochs) if self.epochs else variant
        return variants

    def main_fit(self, fits: Sequence[Fit]) -> Fit:
        """The main model's best seed on validation. Failing that, its variants' or any model's."""
        main = self.paper.main
        candidates = [fit for fit in fits if fit.name == main]
        candidates = candidates or [fit for fit in fits if fit.name.startswith(main)] or list(fits)
        return max(candidates, key=lambda fit: fit.history.best["score"])

    def results(
        self,
        splits: Splits[Any],
        fits: Sequence[Fit],
        scores: Scores,
        cases: Mapping[str, int],
        untestable: Mapping[int, str] | None = None,
        caveat: str = "",
    ) -> Record:
        """`untestable` has, by id, why this data cannot test a claim. `caveat` limits them all."""
        scope = " ".join(filter(None, [self.dataset, caveat]))
        on_cuda = self.device.type == "cuda"
        accelerator = torch.cuda.get_device_name(self.device) if on_cuda else self.device.type
        origin = provenance(
            self.command, None if accelerator == "cpu" else accelerator, splits.fingerprints()
        )
        origin["hardware"] = (self.pool and self.pool.hardware) or origin["hardware"]
        return {
            "format": FORMAT,
            "chapter": self.paper.chapter,
            "dataset": self.dataset,
            "is_own_data": self.is_own_data,
            "table": dict(splits.table),
            "budget": self.budget,
            "provenance": origin,
            "counts": splits.counts(),
            "test_groups": len(set(splits.test.units)),
            "cases": dict(cases),
            "runs": [self._run_entry(fit, scores) for fit in fits],
            "summary": summarise(scores),
            "claims": self._verdicts(self.paper.claims, fits, scores, scope, untestable or {}),
            "controls": self._verdicts(self.paper.controls, fits, scores, scope, {}),
        }

    def save(self, results: Record, answers: Answers, fits: Sequence[Fit]) -> None:
        self.main_fit(fits).save(self.folder / "model", results["table"])
        write_record(self.folder / "results.json", results, answers)

    def _run_entry(self, fit: Fit, scores: Scores) -> dict[str, Any]:
        measures = scores[fit.name][fit.seed]
        names = (*self.paper.metrics, *CLASS_METRICS, *SCORE_METRICS)
        test = {name: measures[name].value for name in names if name in measures}
        return {
            "model": fit.name,
            "seed": fit.seed,
            "epochs": len(fit.history.epochs),
            "best_epoch": fit.history.best_epoch,
            "seconds": round(fit.history.seconds, 2),
            "settings": fit.variant.describe(),
            "validation": _rounded(fit.history.best),
            "test": _rounded(test),
        }

    def _verdicts(
        self,
        claims: Sequence[Claim],
        fits: Sequence[Fit],
        scores: Scores,
        scope: str,
        untestable: Mapping[int, str],
    ) -> list[dict[str, Any]]:
        seeds = Counter(fit.name for fit in fits if fit.variant.involves_chance)
        verdicts = []
        for claim in claims:
            reason = ""
            if self.is_sample:
                reason = "the model-written sample is no evidence"
            elif claim.id in untestable:
                reason = untestable[claim.id]
            elif any(seeds[model] == 1 for c in claim.comparisons for model in c.models):
                reason = "needs at least 2 seeds, to tell a model from its luck"
            verdicts.append(judge(claim, scores, scope, reason))
        return verdicts


def _pool(workers: int | None, scheduler: str | None, device: str) -> Pool | None:
    if scheduler and workers is not None:
        raise SettingError("Give workers or scheduler, not both.")
    if scheduler:
        from msa_lib.training.cluster import Cluster  # needs the `cluster` extra

        return Cluster(str(scheduler), device)
    count = 1 if workers is None else as_count("workers", workers)
    return LocalWorkers(count, choose_device(device)) if count > 1 else None


def _rounded(metrics: Mapping[str, float]) -> dict[str, float]:
    return {name: round(value, 4) for name, value in metrics.items() if not math.isnan(value)}
