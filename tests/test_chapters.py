"""The chapters through papermill and nbval, on the samples."""

import json
import shutil

import nbformat
import pytest

import msa_lib
from msa_lib.data.datasets import SAMPLES, load_dataset
from msa_lib.evaluation.records import load_record, read_answers, summarise
from msa_lib.files import PACKAGE
from msa_lib.notebook.checks import check_against_record
from msa_lib.notebook.execute import chapters
from msa_lib.papers.rntn.exam import Exam
from tests.helpers import ROOT, program


def nbval(notebook, *options, **environment):
    arguments = ["-c", ROOT / "pyproject.toml", "--nbval", "--nbval-current-env", "-x", *options]
    return program("pytest", *arguments, notebook, **environment)


@pytest.fixture(scope="module", params=chapters())
def executed(request, tmp_path_factory, tiny_encoder):
    """A chapter after plain papermill, run from an unrelated folder."""
    folder = tmp_path_factory.mktemp(request.param)
    arguments = [chapters()[request.param], f"{request.param}.ipynb", "-p", "dataset", "sample"]
    if request.param == "absa":
        models = "context-lr,roberta-mlp-short,rgat-left"
        arguments += [
            "-p",
            "encoder",
            tiny_encoder,
            "-p",
            "models",
            models,
            "-p",
            "trees",
            "left,roberta",
        ]
    if request.param == "ket":
        arguments += ["-p", "epochs", "2", "-p", "context", "4"]
    if request.param in ("bclstm", "mctn"):
        arguments += ["-p", "epochs", "2"]
    if request.param in ("aobert", "modern"):
        arguments += ["-p", "epochs", "1", "-p", "encoder", tiny_encoder]
    done = program("papermill", *arguments, cwd=folder, MSA_CACHE_DIR=folder / "cache")
    assert done.returncode == 0, done.stderr
    return folder / f"{request.param}.ipynb"


def altered(executed, tmp_path, change):
    notebook = nbformat.read(executed, 4)
    change([cell for cell in notebook.cells if cell.cell_type == "code"])
    nbformat.write(notebook, tmp_path / "altered.ipynb")
    return tmp_path / "altered.ipynb"


def test_nbval_passes_a_fresh_run(executed):
    done = nbval(executed)
    assert done.returncode == 0, done.stdout


def test_nbval_fails_a_wrong_stored_number(executed, tmp_path):
    def change(cells):
        checked = [c for c in cells if "nbval-ignore-output" not in c.metadata.get("tags", [])]
        shown = [output.data for cell in checked for output in cell.outputs if "data" in output]
        data = next(data for data in shown if "%" in data.get("text/markdown", ""))
        data["text/markdown"] = data["text/markdown"].replace("%", "1%", 1)

    done = nbval(altered(executed, tmp_path, change))
    assert done.returncode == 1
    assert "Cell outputs differ" in done.stdout


def test_nbval_fails_an_unexecuted_chapter(executed, tmp_path):
    def change(cells):
        for cell in cells:
            cell.outputs, cell.execution_count = [], None

    done = nbval(altered(executed, tmp_path, change))
    assert done.returncode == 1
    assert "saved unexecuted" in done.stdout


def broken_library(folder, file, old, new):
    """A copy of the library with one fault, to put first on a kernel's path."""
    shutil.copytree(PACKAGE, folder / "msa_lib")
    (folder / "book").symlink_to(ROOT / "book")
    path = folder / "msa_lib" / file
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))
    return folder


def test_nbval_fails_a_broken_model(executed, tmp_path):
    faults = {
        "rntn": ("models/rntn/fast_path.py", "alpha=0.5", "alpha=1"),
        "absa": ("models/absa/graphs.py", "directed=False", "directed=True"),
        "ket": ("models/ket/concepts.py", "w.expm1()", "w.exp()"),
        "bclstm": ("models/recurrent.py", "[0][mirror]", "[0]"),
        "mctn": ("models/mctn/seq2seq.py", "softmax(dim=1)", "softmax(dim=2)"),
        "aobert": ("models/aobert/pretext.py", "0.15, 0.8", "0.15, 0.7"),
        "modern": ("evaluation/calibration.py", "logits / T", "logits * T"),
    }
    library = broken_library(tmp_path, *faults[executed.stem])
    done = nbval(executed, PYTHONPATH=library)
    assert done.returncode == 1
    # MCTN's chapter prints that function before it runs it.
    assert ("outputs differ" if executed.stem == "mctn" else "not close") in done.stdout


@pytest.mark.slow
def test_nbval_fails_a_model_that_trains_badly_on_the_real_data(tmp_path):
    library = broken_library(
        tmp_path, "training/optimiser.py", "whole.index_copy_", "whole.index_copy"
    )
    notebook = nbformat.read(chapters()["rntn"], 4)
    start = next(cell for cell in notebook.cells if "run = Run(" in cell.source)
    start.source = f'models = "rntn"\n{start.source}'
    settings = next(cell for cell in notebook.cells if "settings_frame" in cell.source)
    settings.metadata.tags = ["nbval-ignore-output"]  # it lists seven models
    nbformat.write(notebook, tmp_path / "rntn.ipynb")
    done = nbval(tmp_path / "rntn.ipynb", PYTHONPATH=library)
    assert done.returncode == 1
    assert "and the record" in done.stdout


def test_scores_are_held_to_the_record_within_a_tolerance():
    record = load_record("rntn", "sst")
    run = next(run for run in record["runs"] if run["model"] == "nb")

    def check(shift, **changes):
        moved = run | {"test": {"acc5_all": run["test"]["acc5_all"] + shift}} | changes
        return check_against_record(record | {"runs": [moved]}, record, {"acc5_all": 1})

    assert check(0.9) == 1
    assert check(9, settings={}) == 0
    with pytest.raises(AssertionError, match="nb has acc5_all"):
        check(-1.1)


def test_msa_run_on_own_trees_writes_everything_and_keeps_their_text_as_text(tmp_path):
    markup = "<script>alert`1`</script>$x^$"
    trees = (SAMPLES / "trees/train.txt").read_text().replace("(2 .)", f"(2 {markup})")
    (tmp_path / "mine").mkdir()
    (tmp_path / "mine/train.txt").write_text(trees)
    options = [
        "-p",
        "dataset",
        "mine",
        "-p",
        "models",
        "rntn,nb",
        "-p",
        "seeds",
        "2",
        "-p",
        "epochs",
        "3",
    ]
    done = program("msa", "run", "rntn", *options, "--out", "out", cwd=tmp_path)
    assert done.returncode == 0, done.stderr

    out = tmp_path / "out"
    results = json.loads((out / "results.json").read_text())
    assert results["counts"] == {"train": 160, "validation": 20, "test": 20}
    assert [(r["model"], r["seed"]) for r in results["runs"]] == [
        ("rntn", 0),
        ("rntn", 1),
        ("nb", 0),
    ]
    assert "needs the models" in results["claims"][0]["reason"]
    exam = Exam(load_dataset(tmp_path / "mine"))
    assert summarise(exam.scores(read_answers(out / "results.json"))) == results["summary"]
    assert len(msa_lib.load(out / "model").predict("[not good]")) == 1
    report = (out / "report.html").read_text()
    assert "&lt;script&gt;alert" in report
    assert "<script>alert" not in report
    assert (out / "rntn.ipynb").exists()
