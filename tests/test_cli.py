import pandas as pd
import pytest

from msa_lib.cli import main
from msa_lib.data.datasets import SAMPLES
from msa_lib.errors import SettingError
from msa_lib.notebook.execute import chapters
from msa_lib.notebook.parameters import typed_parameters
from msa_lib.notebook.run import Run
from msa_lib.papers.rntn import PAPER
from tests.helpers import ROOT, program

MODEL = str(ROOT / "tests/formats/model-1")


def test_importing_and_help_load_nothing_heavy_and_nothing_that_can_connect():
    code = "import sys, msa_lib.cli as c; c._parser().format_help(); print(*sys.modules)"
    loaded = set(program("python", "-c", code).stdout.split())
    assert "msa_lib" in loaded
    assert not loaded & {"torch", "numpy", "pandas", "socket"}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run rnt", "Choose from: "),
        ("run rntn -p seed 2", "No parameter 'seed'"),
        ("run rntn -p seeds 1.5", "whole number"),
        ("run rntn -p seeds 0", "whole number"),
        ("run rntn -p gallery maybe", "true or false"),
        ("run rntn -p dataset nowhere", "No data set 'nowhere'"),
        ("data fetch stt", "Choose from: sst"),
        ("data check nowhere", "No data set"),
        ("predict nowhere input.txt", "Cannot read"),
    ],
)
def test_mistakes_get_a_message_and_no_traceback(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(arguments.split()) == 1
    assert cause in capsys.readouterr().err


def test_values_take_the_type_that_the_chapter_declares():
    given = [("dataset", "007"), ("seeds", "3"), ("gallery", "false")]
    assert typed_parameters(chapters()["rntn"], given) == {
        "dataset": "007",
        "seeds": 3,
        "gallery": False,
    }


def test_no_context_can_be_asked_for():
    assert typed_parameters(chapters()["ket"], [("context", "0")]) == {"context": 0}


def test_a_chapter_checks_what_papermill_hands_it(tmp_path):
    def start(**parameters):
        return Run(PAPER, **{"dataset": "sst", "output_dir": tmp_path} | parameters)

    assert start(gallery="false").gallery is False
    assert list(start(models="RNTN, nb").variants(100)) == ["rntn", "nb"]
    assert start(budget="full").variants(100) == PAPER.variants
    assert (start().seeds["rntn"], start(budget="full").seeds["rntn"]) == (1, 5)
    assert start(epochs=2).variants(100)["rntn"].recipe.epochs == 2
    assert start(dataset="mine").variants(27)["rntn"].recipe.patience == 200
    for wrong in ({"budget": "fast"}, {"models": "lstm"}, {"models": ""}, {"seeds": True}):
        with pytest.raises(SettingError):
            start(**wrong)


def test_data_commands(capsys):
    assert main(["data", "list"]) == 0
    assert "sst: Stanford Sentiment Treebank (not fetched)" in capsys.readouterr().out
    assert main(["data", "check", str(SAMPLES / "trees/train.txt")]) == 0
    output = capsys.readouterr().out
    assert output.splitlines()[1].split() == ["examples", "160", "20", "20"]
    assert "no test split" in output


def test_predict_keeps_the_order_and_a_failure_keeps_the_old_output(tmp_path, capsys):
    trees, out = tmp_path / "trees.txt", tmp_path / "out.csv"
    trees.write_text("[not good]\n\n(2 (2 so) (2 good))\n[good]\n")
    assert main(["predict", MODEL, str(trees), "--out", str(out)]) == 0
    before = out.read_text()
    assert pd.read_csv(out).tree.tolist() == ["[not good]", "(2 (2 so) (2 good))", "[good]"]
    assert main(["predict", MODEL, str(trees), "--out", str(trees)]) == 1
    trees.write_text("[not good]\n\n[so [not good]\n")
    assert main(["predict", MODEL, str(trees), "--out", str(out)]) == 1
    assert "trees.txt, line 3" in capsys.readouterr().err
    assert out.read_text() == before
