"""Simulations in which the true score is known."""

import numpy as np
import pytest

from msa_lib.evaluation.intervals import estimate
from msa_lib.evaluation.metrics import Groups, share
from msa_lib.evaluation.verdicts import Claim, Comparison, judge

GROUPS = Groups(np.repeat(np.arange(150), 4), 150)
TRIALS = 600


def seeds_of(rng, truth, difficulty, seeds, seed_noise):
    """Items of a group share their difficulty; a seed is better or worse on all of them."""
    chances = truth + difficulty[GROUPS.ids] + rng.normal(0, seed_noise, (seeds, 1))
    return [share(rng.random(len(chance)) < chance, GROUPS) for chance in chances]


@pytest.mark.parametrize("seeds", [3, 5])
@pytest.mark.parametrize("seed_noise", [0, 0.02, 0.06])
def test_intervals_cover_about_95_percent(seeds, seed_noise):
    rng = np.random.default_rng(0)
    scores = differences = 0
    for _ in range(TRIALS):
        difficulty = rng.uniform(-0.25, 0.25, GROUPS.count)
        a, b = (seeds_of(rng, truth, difficulty, seeds, seed_noise) for truth in (0.55, 0.5))
        low, high = estimate(a).interval()
        scores += low < 55 < high
        low, high = estimate(a, minus=b).interval()
        differences += low < 5 < high
    print(f"coverage of a score {scores / TRIALS:.1%}, of a difference {differences / TRIALS:.1%}")
    assert 0.91 < scores / TRIALS < 0.985
    assert 0.91 < differences / TRIALS < 0.995


def verdicts(truths, comparisons, trials, needs="all"):
    rng, found = np.random.default_rng(1), []
    for _ in range(trials):
        difficulty = rng.uniform(-0.25, 0.25, GROUPS.count)
        scores = {
            name: [{"m": m} for m in seeds_of(rng, truth, difficulty, 5, 0.02)]
            for name, truth in truths.items()
        }
        found.append(judge(Claim(1, "", tuple(comparisons), needs), scores, "simulated")["verdict"])
    return np.array(found)


@pytest.mark.parametrize("rivals", ["b", "bcdefg"])
def test_equal_models_rarely_get_a_verdict(rivals):
    comparisons = [Comparison("a", rival, "m") for rival in rivals]
    found = verdicts(dict.fromkeys("a" + rivals, 0.5), comparisons, TRIALS)
    print(f"a verdict in {(found != 'inconclusive').mean():.1%}")
    assert (found != "inconclusive").mean() < 0.07


@pytest.mark.parametrize(
    ("comparison", "verdict"),
    [
        (Comparison("a", "b", "m"), "supported"),
        (Comparison("b", "a", "m"), "contradicted"),
        (Comparison("a", "twin", "m", above=-10, below=10), "supported"),
        (Comparison("a", "b", "m", above=-2, below=2), "contradicted"),
        (Comparison("a", None, "m", above=50), "supported"),
        (Comparison("a", "absent", "m"), "untested"),
    ],
)
def test_clear_cases_get_their_verdict(comparison, verdict):
    found = verdicts({"a": 0.62, "twin": 0.62, "b": 0.48}, [comparison], 30)
    assert (found == verdict).mean() >= 0.9


def test_most_counts_metrics_and_all_needs_every_one():
    def scores(**rates):
        return [{k: share(np.arange(600) % 10 < rate, GROUPS) for k, rate in rates.items()}]

    models = {"a": scores(x=9, y=9, z=1, w=5), "b": scores(x=1, y=1, z=9, w=5)}

    def verdict(metrics, needs):
        claim = Claim(1, "", tuple(Comparison("a", "b", metric) for metric in metrics), needs)
        return judge(claim, models, "")["verdict"]

    assert verdict("xyz", "most") == "supported"
    assert verdict("xzw", "most") == "inconclusive"
    assert verdict("xz", "most") == verdict("xyz", "all") == "contradicted"
    assert verdict("xyw", "all") == "inconclusive"


def test_too_few_groups_decide_nothing_and_none_is_untested():
    claim = Claim(1, "", (Comparison("a", None, "m", above=50),))
    for items, verdict in ((8, "inconclusive"), (0, "untested")):
        measure = share(np.ones(items), GROUPS[np.arange(items)])
        assert judge(claim, {"a": [{"m": measure}]}, "")["verdict"] == verdict
