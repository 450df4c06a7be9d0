"""Tables of data, scores and verdicts."""

import html
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from msa_lib.evaluation.records import Record
from msa_lib.evaluation.verdicts import MIN_GROUPS


def show_table(frame: pd.DataFrame, folded_under: str | None = None) -> None:
    """Every row and column, as text: neither HTML nor maths in a cell is interpreted."""
    from IPython.display import HTML, display

    table = frame.to_html(
        float_format="{:.3g}".format, border=0, na_rep="", justify="left", index_names=False
    )
    table = table.replace(" ± ", "&nbsp;±&nbsp;")
    table = re.sub(r"<td>(?=[^<]{40})", '<td class="msa-prose">', table)
    for code in map(html.escape, frame.attrs.get("code", ())):
        table = table.replace(f"`{code}`", f"<code>{code}</code>")
    page = f'<div class="msa-table tex2jax_ignore mathjax_ignore">{table}</div>'
    if folded_under:
        page = f"<details><summary>{html.escape(folded_under)}</summary>{page}</details>"
    display(HTML(page))


def splits_frame(description: Mapping[str, Mapping[str, int]]) -> pd.DataFrame:
    columns = {split: {k: f"{v:,}" for k, v in rows.items()} for split, rows in description.items()}
    return pd.DataFrame(columns).fillna("")


def streams_frame(streams: Mapping[str, Sequence[str]]) -> pd.DataFrame:
    return pd.DataFrame({"in this data": {k: "; ".join(v) or "none" for k, v in streams.items()}})


def settings_frame(variants: Mapping[str, Any]) -> pd.DataFrame:
    flat = {name: pd.json_normalize(v.describe()).iloc[0].dropna() for name, v in variants.items()}
    return pd.DataFrame(flat)


def scores_frame(
    record: Record,
    models: Iterable[str],
    metrics: Sequence[str],
    published: Mapping[str, Sequence[float]] | None = None,
) -> pd.DataFrame:
    """Mean ± the 95% interval's reach, then any published figure in brackets.

    With too few test groups to resample, there is no interval.
    """
    rows: dict[str, dict[str, str]] = {}
    for model in models:
        rows[model] = {}
        for column, metric in enumerate(metrics):
            cell, digits = "", 3 if metric.startswith(("mae", "corr")) else 1
            if metric in record["summary"][model]:
                mean, low, high = record["summary"][model][metric]
                cell = f"{mean:.{digits}f}"
                if record.get("test_groups", MIN_GROUPS) >= MIN_GROUPS:
                    cell += f" ± {(high - low) / 2:.{digits}f}"
            if published and model in published:
                cell += f" ({published[model][column]:.{digits}f})"
            rows[model][metric] = cell
    return pd.DataFrame.from_dict(rows, orient="index")


def grid_frame(
    record: Record,
    names: Mapping[str, Mapping[str, str]],
    metric: str,
    published: Mapping[str, float],
) -> pd.DataFrame:
    """One metric, with the model `names[row][column]` in each cell."""

    def cell(model: str) -> str:
        if model not in record["summary"]:
            return ""
        paper = {model: [published[model]]} if model in published else None
        return str(scores_frame(record, [model], [metric], paper).iloc[0, 0])

    rows = {row: {k: cell(model) for k, model in models.items()} for row, models in names.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def verdicts_frame(record: Record) -> pd.DataFrame:
    rows = {}
    for claim in record["claims"]:
        outcomes = [comparison["outcome"] for comparison in claim["comparisons"]]
        tally = " / ".join(str(outcomes.count(outcome)) for outcome in ("holds", "open", "fails"))
        rows[claim["id"]] = {
            "claim": claim["text"],
            "verdict": claim["verdict"],
            "hold / open / fail": tally if outcomes else "",
            "scope, or what it lacks": claim.get("reason", claim["scope"]),
        }
    frame = pd.DataFrame.from_dict(rows, orient="index")
    reasons = " ".join(claim.get("reason", "") for claim in record["claims"])
    frame.attrs["code"] = re.findall("`(.+?)`", reasons)  # a scope may hold a user's backticks
    return frame


def controls_frame(record: Record) -> pd.DataFrame:
    """The book's own questions, with the differences that answer them."""
    rows = {
        control["id"]: {
            "question": control["text"],
            "verdict": control["verdict"],
            "measured": control.get("reason")
            or "; ".join(f"{c['metric']} {_measured(c)}" for c in control["comparisons"]),
        }
        for control in record["controls"]
    }
    return pd.DataFrame.from_dict(rows, orient="index")


def _measured(comparison: Mapping[str, Any]) -> str:
    return "{:z.2f} [{:z.2f}, {:z.2f}]".format(comparison["effect"], *comparison["interval"])


def comparisons_frame(record: Record) -> pd.DataFrame:
    rows = [
        {
            "claim": claim["id"],
            "of": comparison_name(comparison),
            "metric": comparison["metric"],
            "claimed": _claimed_range(comparison),
            "measured": _measured(comparison),
            "outcome": comparison["outcome"],
        }
        for claim in record["claims"]
        for comparison in claim["comparisons"]
    ]
    return pd.DataFrame(rows).set_index("claim") if rows else pd.DataFrame()


def comparison_name(comparison: Mapping[str, Any]) -> str:
    return " \N{MINUS SIGN} ".join(filter(None, [comparison["a"], comparison["b"]]))


def _claimed_range(comparison: Mapping[str, Any]) -> str:
    bounds = {">": comparison["above"], "<": comparison["below"]}
    return " and ".join(f"{sign} {bound:g}" for sign, bound in bounds.items() if bound is not None)
