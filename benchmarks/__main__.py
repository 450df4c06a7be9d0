"""Every benchmark: `python -m benchmarks [SECTION]...`. `BENCH_DEVICE=cuda` times a GPU.

On a CPU, the figures go to `book/results/speed.json` and into the guide's page on speed.
"""

import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from msa_lib.evaluation.records import SPEED, hardware
from msa_lib.files import BOOK, cache_folder, write_json

ON_ANY_DEVICE = ("models", "rntn", "absa", "ket", "mctn", "aobert", "modern")
_WAITS = ("library", "extract", "chapters", "own_tables", "commands")
SECTIONS = (*ON_ANY_DEVICE, "bclstm", "masking", "pipeline", *_WAITS)
PAGE = BOOK / "guide" / "speed.md"


def shown(value):
    if not isinstance(value, float):
        return f"{value:,}" if isinstance(value, int) else value
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 10 else f"{value:#.2g}"


def markdown(rows):
    names = list(dict.fromkeys(name for row in rows for name in row))
    lines = [names, ["---"] * len(names), *([shown(row.get(n, "")) for n in names] for row in rows)]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def page_with(figures):
    """The page, with each table between its marks made from the figures."""
    rows = [row for name in SECTIONS for row in figures["sections"].get(name, [])]

    def filled(mark):
        table = markdown([row for name, row in rows if name == mark[1]])
        return f"<!-- {mark[1]} -->\n\n{table}\n<!-- end -->"

    return re.sub(r"(?s)<!-- (\w+) -->.*?<!-- end -->", filled, PAGE.read_text(encoding="utf-8"))


def section(name, out):
    rows = []
    for table, row in importlib.import_module(f"benchmarks.{name}").rows():
        rows.append((table, row))
        print("; ".join(f"{key}: {shown(value)}" for key, value in row.items()), flush=True)
    write_json(Path(out), rows)


def measured(name):
    """In a process of its own, with no cached fit."""
    with tempfile.TemporaryDirectory() as scratch:
        code = f"from benchmarks.__main__ import section; section({name!r}, '{scratch}/rows')"
        settings = {
            "MSA_CACHE_DIR": scratch,
            "TQDM_DISABLE": "1",
            "TRANSFORMERS_VERBOSITY": "error",
        }
        (cache_folder() / "data").mkdir(parents=True, exist_ok=True)
        Path(scratch, "data").symlink_to(cache_folder() / "data")
        subprocess.run([sys.executable, "-c", code], env=os.environ | settings, check=True)
        return json.loads(Path(scratch, "rows").read_text())


def main(*names):
    on_cpu = os.environ.get("BENCH_DEVICE", "cpu") == "cpu"
    if unknown := set(names) - set(SECTIONS):
        sys.exit(f"No section {min(unknown)!r}. Choose from: {', '.join(SECTIONS)}.")
    machine = f"{hardware()}; torch {version('torch')}"
    figures = json.loads(SPEED.read_text()) if SPEED.exists() else {}
    if figures.get("machine") != machine:  # figures of two machines are never mixed
        figures = {"machine": machine, "sections": {}}
    for name in names or (SECTIONS if on_cpu else ON_ANY_DEVICE):
        figures["sections"][name] = measured(name)
        if on_cpu:
            write_json(SPEED, figures)
            PAGE.write_text(page_with(figures), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
