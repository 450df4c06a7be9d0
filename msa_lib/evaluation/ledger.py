"""The records of all the chapters, read together."""

import json
from collections.abc import Mapping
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


def costs_on(dataset: str, metric: str) -> pd.DataFrame:
    """For each model that is both recorded and timed on it: `score`, `seconds` and `speed`."""
    timed = json.loads(SPEED.read_text(encoding="utf-8"))["sections"]["models"]
    speeds = {
        row["Model"].strip("`"): row["Predicted a second"]
        for _, row in timed
        if row.get("Data") == f"`{dataset}`"
    }
    records = [load_records(chapter).get(dataset) for chapter in (*HOMES, "modern")]
    runs = [
        {"model": run["model"], "score": run["test"][metric], "seconds": run["seconds"]}
        for record in filter(None, records)
        for run in record["runs"]
        if run["model"] in speeds
    ]
    by_model = pd.DataFrame(runs).groupby("model", sort=False)
    found = by_model.agg({"score": "mean", "seconds": "median"})  # a seed may have shared its core
    return found.assign(speed=found.index.map(speeds))
