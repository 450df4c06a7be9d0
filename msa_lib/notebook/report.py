"""The parts of a chapter that are about the run's own data."""

import html
from collections.abc import Sequence

import numpy as np
from IPython.display import HTML, display

from msa_lib.data.splits import Examples
from msa_lib.evaluation.records import Record
from msa_lib.evaluation.verdicts import MIN_GROUPS
from msa_lib.figures import tables
from msa_lib.figures.labels import agreement
from msa_lib.figures.style import say, show_figure
from msa_lib.notebook.run import Run
from msa_lib.papers.exam import worst_errors
from msa_lib.papers.goal import Goal


def introduce(run: Run) -> None:
    if run.is_sample:
        say("**This run is on the model-written sample.** Its scores are not results.")
    if run.is_own_data:
        name = f'<code class="tex2jax_ignore mathjax_ignore">{html.escape(run.dataset)}</code>'
        display(HTML(f"<h2>{run.paper.chapter} on your own data</h2><p>From {name}.</p>"))


def _explain(run: Run, results: Record) -> None:
    """What the table of scores means, for a report that has none of the chapter's prose."""
    if not run.is_own_data:
        return
    interval = (
        "The ± is the reach of a 95% interval."
        if results["test_groups"] >= MIN_GROUPS
        else f"With under {MIN_GROUPS} test sentences, dialogues or videos, there is no interval."
    )
    say(f"""
    These are the scores on your test split, which decided nothing in training. `majority` always
    gives training's commonest label, or its median score. {interval} A metric that ends in `_new`
    leaves out what training has too. `mae` and `corr` are the mean absolute error and Pearson's r;
    the others are percentages.
    """)


def show_verdicts(run: Run, results: Record) -> None:
    """For a run that is not the book's own, and has the seeds and models to test something."""
    _explain(run, results)
    judged = [*results["claims"], *results["controls"]]
    is_telling = max(run.seeds.values()) > 1 and any(c["verdict"] != "untested" for c in judged)
    if is_telling and not run.makes_record:
        say("The paper's claims, and any questions of our own, put to this run:")
        if results["claims"]:
            tables.show_table(tables.verdicts_frame(results))
        if results["controls"]:
            tables.show_table(tables.controls_frame(results))


def show_errors(
    model: str, test: Examples, outputs: np.ndarray, goal: Goal, **more: Sequence[str]
) -> None:
    """`more` has other columns to show, with a value for each example."""
    caption = f"What {model} predicts for the test split, against its labels."
    show_figure(agreement(test, goal.answers(outputs), goal.classes), caption)
    errors = worst_errors(test, outputs, goal, **more)
    say("Its worst errors:" if len(errors) else "It makes no error there.")
    if len(errors):
        tables.show_table(errors)
