"""Claims, declared as comparisons before any run, and the verdicts computed from them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from msa_lib.evaluation.intervals import estimate
from msa_lib.evaluation.metrics import Measure

Scores = Mapping[str, Sequence[Mapping[str, Measure]]]  # model -> seed -> metric

MIN_GROUPS = 10  # with fewer, a bootstrap says nothing


@dataclass(frozen=True)
class Comparison:
    """The claim that a's score, less b's, lies between `above` and `below`.

    "No difference" is `above=-margin, below=margin`. Without b, it is about a's score itself.
    """

    a: str
    b: str | None
    metric: str
    above: float | None = 0.0
    below: float | None = None

    @property
    def models(self) -> tuple[str, ...]:
        return (self.a, self.b) if self.b else (self.a,)


def beats(a: str, *others: str, on: str = "own_accuracy") -> tuple[Comparison, ...]:
    return tuple(Comparison(a, b, on) for b in others)


@dataclass(frozen=True)
class Claim:
    """`needs="most"` asks that over half of its metrics have all their comparisons hold."""

    id: int
    text: str
    comparisons: tuple[Comparison, ...]
    needs: Literal["all", "most"] = "all"
    scope: str = ""


def judge(claim: Claim, scores: Scores, scope: str, untestable: str = "") -> dict[str, Any]:
    """A claim's entry in a record. `untestable` is a reason not to try."""
    entry: dict[str, Any] = {
        "id": claim.id,
        "text": claim.text,
        "needs": claim.needs,
        "scope": "; ".join(filter(None, [scope, claim.scope])),
    }
    if reason := untestable or _what_is_missing(claim, scores):
        return entry | {"verdict": "untested", "reason": reason, "comparisons": []}
    # Data with classes has no MAE, say: the claim is then about the metrics that it has.
    comparisons = [c for c in claim.comparisons if c.metric in scores[c.a][0]]
    if not comparisons:
        return entry | {
            "verdict": "untested",
            "reason": "needs another kind of label",
            "comparisons": [],
        }
    results = [_compare(c, scores, len(comparisons)) for c in comparisons]
    parts: dict[str, set[str]] = {}
    for result in results:
        parts.setdefault(result["metric"], set()).add(result["outcome"])
    needed = len(parts) if claim.needs == "all" else len(parts) // 2 + 1
    if sum(outcomes == {"holds"} for outcomes in parts.values()) >= needed:
        verdict = "supported"
    elif sum("fails" not in outcomes for outcomes in parts.values()) < needed:
        verdict = "contradicted"
    else:
        verdict = "inconclusive"
    return entry | {"verdict": verdict, "comparisons": results}


def _what_is_missing(claim: Claim, scores: Scores) -> str:
    wanted = [(model, c.metric) for c in claim.comparisons for model in c.models]
    if models := sorted({model for model, _ in wanted if model not in scores}):
        return f"needs the models {', '.join(models)}"
    firsts = [(metric, scores[model][0].get(metric)) for model, metric in wanted]
    empty = {metric for metric, measure in firsts if measure and math.isnan(measure.value)}
    return f"the test split has no cases for {', '.join(sorted(empty))}" if empty else ""


def _compare(comparison: Comparison, scores: Scores, among: int) -> dict[str, Any]:
    effect = estimate(*([s[comparison.metric] for s in scores[m]] for m in comparison.models))
    above = -math.inf if comparison.above is None else comparison.above
    below = math.inf if comparison.below is None else comparison.below
    low, high = effect.interval()
    # One failure can sink a claim, so among many comparisons a failure must clear a higher bar
    # (Bonferroni). Support needs no such care: it takes them all at once.
    wide_low, wide_high = effect.interval(1 - 0.05 / among)
    if effect.groups < MIN_GROUPS:
        outcome = "open"
    elif above < low and high < below:
        outcome = "holds"
    elif wide_high < above or below < wide_low:
        outcome = "fails"
    else:
        outcome = "open"
    return vars(comparison) | {
        "effect": round(effect.value, 4),
        "interval": [round(low, 4), round(high, 4)],
        "outcome": outcome,
    }
