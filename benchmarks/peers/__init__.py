"""Other toolkits. Each is installed in an environment of its own, and timed by a script here."""

import json
import subprocess
import sys
import tempfile
import venv
from collections import defaultdict
from pathlib import Path

from benchmarks.measuring import DEVICE

HERE = Path(__file__).parent


def _python(name):
    home, wanted = Path(sys.prefix, "peers", name), HERE / f"{name}.txt"
    installed, python = home / wanted.name, home / "bin" / "python"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        venv.create(home, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "-qr", wanted], check=True)
        installed.write_text(wanted.read_text())
    return python


def run(name, write_job):
    """Its seconds, by work. If it does not install or run, each work has that in their place."""
    with tempfile.TemporaryDirectory() as folder:
        write_job(Path(folder))
        try:
            script = [_python(name), HERE / f"time_{name}.py", str(DEVICE)]
            subprocess.run(script, cwd=folder, check=True, capture_output=True, text=True)
        except subprocess.CalledProcessError as error:
            print(error.stderr or error, file=sys.stderr)
            return defaultdict(lambda: "does not run")
        return json.loads(Path(folder, "seconds.json").read_text())
