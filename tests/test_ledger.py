import importlib
import json

import pytest

from benchmarks.__main__ import PAGE, SECTIONS, page_with
from msa_lib.evaluation import ledger
from msa_lib.evaluation.records import SPEED, load_record
from msa_lib.figures.tables import show_table, verdicts_frame
from msa_lib.notebook.execute import chapters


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


def test_a_command_in_a_reason_is_code_and_a_users_path_stays_text(monkeypatch):
    shown, claim = [], {"text": "A claim.", "verdict": "untested", "comparisons": []}
    monkeypatch.setattr("IPython.display.display", shown.append)
    claims = [
        claim | {"id": 1, "scope": "", "reason": "needs `msa run <it>`"},
        claim | {"id": 2, "scope": "my `own` <b>.csv"},
    ]
    show_table(verdicts_frame({"claims": claims}).drop(columns="verdict"))
    assert "needs <code>msa run &lt;it&gt;</code>" in shown[0].data
    assert "my `own` &lt;b&gt;.csv" in shown[0].data


def test_the_time_to_fit_has_the_fits_that_a_model_is_built_on():
    def runs(model, *seconds, **settings):
        return [{"model": model, "seconds": s, "settings": {"model": settings}} for s in seconds]

    levels = runs("bc-lstm", 1, 2, 90, modalities="ta") + runs("bc-lstm-t", 10)
    assert ledger.seconds_to_fit({"runs": levels + runs("bc-lstm-a", 100)}, "bc-lstm") == 112
    related = ledger.seconds_to_fit(load_record("modern", "rest14"), "modern")
    record = {"chapter": "modern", "runs": runs("modern", 5, first="rest14")}
    assert ledger.seconds_to_fit(record, "modern") == 5 + related


def test_each_main_model_has_a_cost_and_one_look_in_all_plots():
    metrics = "acc5_root", "own_accuracy", "accuracy", "own_f1", "weighted_f1"
    found = [ledger.costs_on(name, *metrics) for name in {*ledger.HOMES.values(), "mosi"}]
    looks = {pair for costs in found for pair in costs.number.items()}
    assert len(looks) == len(dict(looks)) == len({number for _, number in looks})
    for chapter in chapters():
        assert importlib.import_module(f"msa_lib.papers.{chapter}").PAPER.main in dict(looks)


def test_the_page_on_speed_shows_the_whole_benchmarks_figures():
    figures = json.loads(SPEED.read_text())
    assert set(figures["sections"]) == set(SECTIONS)
    assert page_with(figures) == PAGE.read_text()
