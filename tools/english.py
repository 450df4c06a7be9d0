"""Installs spaCy's English model here, unless it is there: `python -m tools.english`."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from msa_lib.data.english import MODEL, is_installed

VERSION = "3.8.0"


def main() -> None:
    if is_installed():
        return
    if shutil.which("micromamba"):  # conda-forge is often reachable where GitHub is not
        folder = Path(sys.prefix) / "english"
        package = f"spacy-model-{MODEL}={VERSION}"
        options = ["-qy", "-p", str(folder), "-c", "conda-forge", "--no-deps"]
        subprocess.run(["micromamba", "create", *options, package], check=True)
        Path(sysconfig.get_path("purelib"), "english.pth").write_text(f"{folder}\n")
    else:
        download = ["-m", "spacy", "download", f"{MODEL}-{VERSION}", "--direct"]
        subprocess.run([sys.executable, *download], check=True)


if __name__ == "__main__":
    main()
