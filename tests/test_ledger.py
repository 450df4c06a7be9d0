import json

import pytest

from benchmarks.__main__ import PAGE, SECTIONS, page_with
from msa_lib.evaluation import ledger
from msa_lib.evaluation.records import SPEED


def comparison(effect, reach, above=0.0, below=None, metric="accuracy"):
    bounds = {"above": above, "below": below, "metric": metric}
    return bounds | {"effect": effect, "interval": [effect - reach, effect + reach]}


def test_a_margin_is_positive_on_the_claimed_side_of_each_bound():
    assert ledger.margins(comparison(1, 2, -3, 1.5)) == [(2, 4, 6), (-1.5, 0.5, 2.5)]


def test_the_weakest_comparison_is_the_least_sure_of_those_in_points():
    comparisons = [comparison(1, 0.1), comparison(3, 4), comparison(0.1, 0.01, None, 0, "mae")]
    assert ledger.weakest({"comparisons": comparisons})["effect"] == 3


def test_there_are_fifty_claims_and_an_untested_one_says_what_it_lacks():
    claims = [claim for chapter in ledger.HOMES for claim in ledger.claims_of(chapter)]
    assert len(claims) == 50
    assert all(c["reason"].startswith("needs") for c in claims if c["verdict"] == "untested")


@pytest.mark.parametrize("chapter", ledger.HOMES)
def test_a_plotted_margin_agrees_with_its_verdict(chapter):
    for claim in ledger.claims_of(chapter):
        if claim["verdict"] == "supported" and claim["needs"] == "all":
            assert ledger.weakest(claim)["low"] > 0
        if claim["verdict"] == "contradicted":
            assert ledger.weakest(claim)["high"] < 0


def test_the_page_on_speed_shows_the_whole_benchmarks_figures():
    figures = json.loads(SPEED.read_text())
    assert set(figures["sections"]) == set(SECTIONS)
    assert page_with(figures) == PAGE.read_text()
