"""Running a chapter with papermill, and its HTML report."""

import json
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from traitlets.config import Config

from msa_lib import errors
from msa_lib.errors import DataError, SettingError
from msa_lib.files import BOOK, replacing
from msa_lib.notebook.parameters import output_folder, typed_parameters

# nbconvert's page fetches its scripts from the web. This one carries MathJax and needs no other.
_REPORT_TEMPLATE = """{% extends "lab/index.html.j2" %}
{% block html_head_js %}{% endblock %}
{% block html_head_js_mermaidjs %}{% endblock %}
{% block html_head_js_mathjax %}
<script>MathJax = {tex: {inlineMath: [["$", "$"]]}};</script>
<script>{{ resources.mathjax | safe }}</script>
{% endblock %}"""


def notebooks() -> dict[str, Path]:
    return {path.stem: path for path in sorted(BOOK.glob("*.ipynb"))}


def chapters() -> dict[str, Path]:
    """The notebooks that train. The ledger only reads the records."""
    return {name: path for name, path in notebooks().items() if name != "ledger"}


def run_chapter(chapter: str, given: Mapping[str, Any], out: str | Path | None = None) -> Path:
    """Check the parameters, run the chapter, and write its files in a folder, which is returned."""
    if chapter not in chapters():
        raise SettingError(f"No chapter {chapter!r}. Choose from: {', '.join(chapters())}.")
    if hasattr(frame := given.get("dataset"), "to_json"):
        return _run_on_frame(chapter, frame, given, out)
    parameters = typed_parameters(chapters()[chapter], given.items())
    if out and "output_dir" in parameters:
        raise SettingError("Give --out or output_dir, not both.")
    chosen = out or parameters.get("output_dir")
    folder = output_folder(chapter, chosen)
    try:
        notebook = execute(chapters()[chapter], parameters | {"output_dir": str(folder)})
    finally:
        if not (chosen or any(folder.iterdir())):
            folder.rmdir()  # we made it, and the run failed before writing to it
    write_notebook(notebook, folder / f"{chapter}.ipynb")
    is_own_data = json.loads((folder / "results.json").read_bytes())["is_own_data"]
    write_report(notebook, folder / "report.html", is_own_data)
    return folder


def _run_on_frame(
    chapter: str, frame: Any, given: Mapping[str, Any], out: str | Path | None
) -> Path:
    """The chapter runs in another process, so the rows go there by a file, a line to each."""
    from msa_lib.data.cells import as_text

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "DataFrame.jsonl")
        if frame.columns.has_duplicates:
            raise DataError("Two columns of the DataFrame have one name.")
        with path.open("w", encoding="utf-8") as file:
            for values in frame.itertuples(index=False, name=None):
                cells = zip(map(str, frame.columns), map(as_text, values), strict=True)
                print(json.dumps(dict(cells)), file=file)
        try:
            return run_chapter(chapter, {**given, "dataset": path}, out)
        except DataError as error:
            message = str(error).replace(f"{path}, line", f"{path}, row")
            raise DataError(message.replace(str(path), "the DataFrame")) from None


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


def write_report(notebook: nbformat.NotebookNode, path: Path, is_own_data: bool) -> None:
    """One HTML file that reads offline. Of a user's data, it has only the cells about that."""
    from nbconvert import HTMLExporter

    mathjax = (BOOK / "_static" / "tex-svg-full.js").read_text(encoding="utf-8")
    resources = {
        "mathjax": mathjax,
        "metadata": {"name": notebook.cells[0].source.split("\n")[0].lstrip("# ")},
    }
    cells = [c for c in notebook.cells if not is_own_data or "report" in c.metadata.get("tags", [])]
    hidden = dict.fromkeys(("exclude_input", "exclude_output_prompt"), is_own_data)
    exporter = HTMLExporter(raw_template=_REPORT_TEMPLATE, **hidden)
    page, _ = exporter.from_notebook_node(
        nbformat.from_dict({**notebook, "cells": cells}), resources
    )
    with replacing(path) as partial:
        partial.write_text(page, encoding="utf-8")
