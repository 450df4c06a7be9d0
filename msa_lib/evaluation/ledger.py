"""The records of all the chapters, read together."""

import json
from collections.abc import Mapping
from statistics import median
from typing import Any

import pandas as pd

from msa_lib.evaluation.records import SPEED, Record, load_record, load_records

# The data set that each paper's claims are put to, and the claims that name another.
HOMES = {
    "rntn": "sst",
    "absa": "laptop14",
    "ket": "meld",
    "bclstm": "mosi-poria",
    "mctn": "mosi-poria",
    "aobert": "mosi-poria",
}
_AWAY = {"aobert": {1: "mosei", 2: "mosi", 3: "ur-funny", 4: "mosi"}}
_NOT_IN_POINTS = ("mae", "corr", "asd", "most_")
_TWO_LEVELS = ("h-lstm", "sc-lstm", "bc-lstm")


def claims_of(chapter: str) -> list[dict[str, Any]]:
    """Each as its record has it, with the `command` that made that."""
    records, found = load_records(chapter), []
    for k, claim in enumerate(records[HOMES[chapter]]["claims"]):
        record = records[_AWAY.get(chapter, {}).get(claim["id"], HOMES[chapter])]
        found.append(record["claims"][k] | {"command": record["provenance"]["command"]})
    return found


def margins(comparison: Mapping[str, Any]) -> list[tuple[float, float, float]]:
    """For each bound, how far within it the effect is: low, effect, high. Above 0 is as claimed."""
    (low, high), effect = comparison["interval"], comparison["effect"]
    above, below = comparison["above"], comparison["below"]
    found = [] if above is None else [(low - above, effect - above, high - above)]
    return found + ([] if below is None else [(below - high, below - effect, below - low)])


def weakest(claim: Mapping[str, Any]) -> dict[str, Any]:
    """The margin that is least for its interval's width; of those in points, if there are any."""
    rows = [
        {
            "metric": comparison["metric"],
            **dict(zip(("low", "effect", "high"), margin, strict=True)),
        }
        for comparison in claim["comparisons"]
        for margin in margins(comparison)
    ]
    rows = [row for row in rows if not row["metric"].startswith(_NOT_IN_POINTS)] or rows
    return min(rows, key=lambda row: row["effect"] / (row["high"] - row["low"] + 1e-9))


def difference(chapter: str, dataset: str, a: str, b: str) -> dict[str, float]:
    """The first recorded comparison of two models."""
    record = load_record(chapter, dataset)
    judged = [*record["claims"], *record.get("controls", [])]
    found = next(c for each in judged for c in each["comparisons"] if (c["a"], c["b"]) == (a, b))
    return {"low": found["interval"][0], "effect": found["effect"], "high": found["interval"][1]}


def seed_scores(record: Record, model: str, metric: str) -> pd.Series:
    return pd.Series([run["test"][metric] for run in record["runs"] if run["model"] == model])


def seconds_to_fit(record: Record, model: str) -> float:
    """The median seed, as one may have shared its core, and the fits that the model is built on."""
    runs = [run for run in record["runs"] if run["model"] == model]
    seconds, settings = median(run["seconds"] for run in runs), runs[0]["settings"]["model"]
    if first := settings.get("first"):
        seconds += seconds_to_fit(load_record(record["chapter"], first), model)
    for letter in settings["modalities"] if model in _TWO_LEVELS else "":
        seconds += seconds_to_fit(record, f"{model}-{letter}")
    return seconds


def costs_on(dataset: str, *metrics: str) -> pd.DataFrame:
    """For each model that is timed on it: `score`, `seconds`, `speed`, and a `number` that the
    model has on every data set. `metrics` are the chapters' names for one measure.
    """
    timed = json.loads(SPEED.read_text(encoding="utf-8"))["sections"]["models"]
    speeds = {
        (row["Model"].strip("`"), row["Data"].strip("`")): row["Predicted a second"]
        for table, row in timed
        if table == "models"
    }
    names = list(dict.fromkeys(model for model, _ in speeds))
    records = [load_records(chapter).get(dataset) for chapter in (*HOMES, "modern")]
    rows = {
        model: {
            "score": next(summary[name][0] for name in metrics if name in summary),
            "seconds": seconds_to_fit(record, model),
            "speed": speeds[model, dataset],
            "number": names.index(model),
        }
        for record in filter(None, records)
        for model, summary in record["summary"].items()
        if (model, dataset) in speeds
    }
    return pd.DataFrame.from_dict(rows, orient="index")
