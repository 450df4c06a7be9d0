"""The ways to get the library: a lone chapter as on Colab, a wheel, and conda. And the workflow."""

import os
import shutil
import subprocess
import sys
import venv
from importlib.metadata import version

import nbformat
import pytest

import msa_lib
from msa_lib.data import english_files
from msa_lib.notebook.execute import chapters
from tests.helpers import ROOT
from tools.address import set_address

pytestmark = pytest.mark.slow

TORCH = version("torch").partition("+")[0]


def succeed(*command, cwd, programs=None):
    """With nothing of this checkout or its environment in reach."""
    hidden = ("PYTHONPATH", "VIRTUAL_ENV", "MSA_DATA_MIRROR")
    environment = {name: value for name, value in os.environ.items() if name not in hidden}
    if programs:
        environment["PATH"] = f"{programs}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()[-4000:]
    return done.stdout.decode()


def needed(name):
    return shutil.which(name) or pytest.skip(f"no {name} on PATH")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a repository of its own, with its address set."""
    root = tmp_path_factory.mktemp("repository")
    for name in succeed("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines():
        if (ROOT / name).is_file():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, root / name)
    set_address(root, root.as_uri(), "main")
    author = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    for command in (["init", "-b", "main"], ["add", "."], [*author, "commit", "-m", "All"]):
        succeed("git", *command, cwd=root)
    return root


@pytest.fixture(scope="module")
def colab(tmp_path_factory):
    """The programs of a new environment that has only torch and a kernel."""
    folder = tmp_path_factory.mktemp("colab")
    venv.create(folder, with_pip=True)
    succeed(folder / "bin/pip", "install", f"torch=={TORCH}", "papermill", "ipykernel", cwd=folder)
    yield folder / "bin"
    shutil.rmtree(folder)


@pytest.mark.parametrize("name", chapters())
def test_a_chapter_alone_installs_the_library_and_runs(
    name, repository, colab, tiny_encoder, tmp_path
):
    succeed(colab / "pip", "uninstall", "-y", "msa-lib", cwd=tmp_path)
    shutil.copy(repository / f"book/{name}.ipynb", tmp_path)
    options = ["-p", "dataset", "sample", "-p", "epochs", "1"]
    options += ["-p", "encoder", tiny_encoder] if name in ("absa", "aobert", "modern") else []
    succeed("papermill", f"{name}.ipynb", "out.ipynb", *options, cwd=tmp_path, programs=colab)
    packages = succeed(colab / "pip", "freeze", cwd=tmp_path)
    assert f"@ git+{repository.as_uri()}" in packages
    assert TORCH in succeed(colab / "pip", "show", "torch", cwd=tmp_path).splitlines()[1]

    def prose(path):
        """The library's source beside the equations, and the first answer from the records."""
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        texts = [output.get("data", {}).get("text/markdown") for output in outputs]
        return [text for k, text in enumerate(filter(None, texts)) if not k or "```" in text]

    assert prose(tmp_path / "out.ipynb") == prose(chapters()[name])


def test_a_wheel_trains_and_predicts_outside_the_checkout(repository, colab, tmp_path):
    succeed(colab / "pip", "uninstall", "-y", "msa-lib", cwd=tmp_path)
    succeed(sys.executable, "-m", "pip", "wheel", "--no-deps", repository, cwd=tmp_path)
    succeed(colab / "pip", "install", next(tmp_path.glob("*.whl")), cwd=tmp_path)
    run = ["run", "rntn", "-p", "dataset", "sample", "--out", "out"]
    succeed("msa", *run, cwd=tmp_path, programs=colab)
    (tmp_path / "new.txt").write_text("[not good]\nA wonderful film.\n")
    # That environment has no parser and no mirror: the folder must carry all that it needs.
    english_files.carry_in(tmp_path / "out/model")
    moved = shutil.move(tmp_path / "out/model", tmp_path / "moved")
    lines = succeed("msa", "predict", moved, "new.txt", cwd=tmp_path, programs=colab).splitlines()
    here = msa_lib.load(moved).predict(tmp_path / "new.txt")
    assert [float(line.split(",")[-1]) for line in lines[1:]] == pytest.approx(
        here.iloc[:, -1].tolist(), abs=1e-4
    )


def test_the_conda_environment_runs_a_chapter_and_builds_the_book(repository, tmp_path):
    conda, clone = needed("micromamba"), shutil.copytree(repository, tmp_path / "clone")
    succeed(conda, "create", "-y", "-p", tmp_path / "env", "-f", "environment.yml", cwd=clone)
    inside = {"cwd": clone, "programs": tmp_path / "env/bin"}
    assert str(clone) in succeed(
        "python", "-c", "import msa_lib; print(msa_lib)", cwd=tmp_path, programs=inside["programs"]
    )
    options = ["-p", "dataset", "sample", "-p", "epochs", "1"]
    succeed("papermill", "book/rntn.ipynb", tmp_path / "out.ipynb", *options, **inside)
    succeed("jupyter-book", "build", ".", "-W", "-n", **inside)
    assert (clone / "_build/html/book/rntn.html").is_file()
    shutil.rmtree(tmp_path / "env")


def test_the_workflow_passes_actionlint():
    succeed(needed("actionlint"), ".github/workflows/book.yml", cwd=ROOT)
