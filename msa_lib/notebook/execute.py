"""Running a chapter with papermill, and its HTML report."""

import sys
import tempfile
from pathlib import Path
from typing import Any

import nbformat
from traitlets.config import Config

from msa_lib import errors
from msa_lib.files import BOOK, replacing

# nbconvert's page fetches its scripts from the web. This one carries MathJax and needs no other.
_REPORT_TEMPLATE = """{% extends "lab/index.html.j2" %}
{% block html_head_js %}{% endblock %}
{% block html_head_js_mermaidjs %}{% endblock %}
{% block html_head_js_mathjax %}
<script>MathJax = {tex: {inlineMath: [["$", "$"]]}};</script>
<script>{{ resources.mathjax | safe }}</script>
{% endblock %}"""


def chapters() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BOOK.glob("*.ipynb"))}


def execute(notebook: Path, parameters: dict[str, Any]) -> nbformat.NotebookNode:
    """The executed notebook, free of timestamps and progress bars. Progress goes to stderr."""
    import papermill

    with tempfile.TemporaryDirectory() as scratch:
        # The default is unencrypted TCP, which the kernel warns about on every run.
        sockets = {} if sys.platform == "win32" else {"transport": "ipc", "ip": f"{scratch}/kernel"}
        try:
            executed = papermill.execute_notebook(
                str(notebook),
                str(Path(scratch) / notebook.name),
                parameters,
                progress_bar=False,
                request_save_on_cell_execute=False,
                stderr_file=sys.stderr,
                config=Config(KernelManager=sockets),
            )
        except papermill.PapermillExecutionError as error:
            if hasattr(errors, error.ename):
                raise getattr(errors, error.ename)(error.evalue) from None
            raise
    return _tidy(executed)


def _tidy(notebook: nbformat.NotebookNode) -> nbformat.NotebookNode:
    notebook.metadata.pop("papermill", None)
    for cell in notebook.cells:
        for stamp in ("papermill", "execution"):
            cell.metadata.pop(stamp, None)
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if not _is_progress(output)]
            pictures = [output.get("metadata", {}).get("image/png") for output in cell.outputs]
            if alt := " ".join(picture.get("alt", "") for picture in pictures if picture):
                cell.metadata["mystnb"] = {"image": {"alt": alt}}  # where the book looks for it
    return notebook


def _is_progress(output: nbformat.NotebookNode) -> bool:
    return output.get("name") == "stderr" and "\r" in output.text and "\n" not in output.text


def write_notebook(notebook: nbformat.NotebookNode, path: Path) -> None:
    with replacing(path) as partial:
        nbformat.write(notebook, partial)


def write_report(notebook: nbformat.NotebookNode, path: Path) -> None:
    """One HTML file that reads offline."""
    from nbconvert import HTMLExporter

    mathjax = (BOOK / "_static" / "tex-svg-full.js").read_text(encoding="utf-8")
    resources = {
        "mathjax": mathjax,
        "metadata": {"name": notebook.cells[0].source.split("\n")[0].lstrip("# ")},
    }
    page, _ = HTMLExporter(raw_template=_REPORT_TEMPLATE).from_notebook_node(notebook, resources)
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
