"""Gets spaCy's English model, unless it is there: `python -m tools.english`."""

import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

from msa_lib.data.english_files import MODEL, VERSION, at_hand, folder


def main() -> None:
    if at_hand():
        return
    if shutil.which("micromamba"):  # conda-forge is often reachable where GitHub is not
        place = Path(sys.prefix) / "english"
        package = f"spacy-model-{MODEL}={VERSION}"
        options = ["-qy", "-p", str(place), "-c", "conda-forge", "--no-deps"]
        subprocess.run(["micromamba", "create", *options, package], check=True)
        Path(sysconfig.get_path("purelib"), "english.pth").write_text(f"{place}\n")
    else:
        folder()


if __name__ == "__main__":
    main()
