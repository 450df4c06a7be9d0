"""Setting the repository's public address: `python -m tools.address [URL] [--branch NAME]`.

`_config.yml` holds it. Colab opens a chapter alone, so each one's first cell gets a copy.
"""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import nbformat

from msa_lib.errors import MsaError, SettingError
from msa_lib.notebook.execute import write_notebook

COLAB = "https://colab.research.google.com"
_PLACE = r"[\w.~/-]+"


def public_form(address: str) -> str:
    """An https address with no user name or token in it, or a local `file://` one."""
    address = address.strip().removesuffix("/")
    if re.fullmatch(f"file://{_PLACE}", address):
        return address
    if match := re.fullmatch(
        rf"(?:(?:https?|ssh)://(?:[^@/]+@)?|[\w.-]+@)([\w.-]+)[:/]({_PLACE})", address
    ):
        return f"https://{match[1].lower()}/{match[2].removesuffix('.git')}"
    raise SettingError("The address must be like https://github.com/OWNER/REPOSITORY.")


def set_address(root: Path, address: str, branch: str) -> None:
    address = public_form(address)
    is_on_github = address.startswith("https://github.com/")  # Colab opens no other host's files
    if not re.fullmatch(_PLACE, branch) or (is_on_github and address.count("/") != 4):
        raise SettingError("Give the repository's own address, and a branch by its name.")
    config = root / "_config.yml"
    text = config.read_text(encoding="utf-8")
    values = {"url": address, "branch": branch, "colab_url": COLAB if is_on_github else ""}
    for key, value in values.items():
        text = re.sub(rf"(?m)^  {key}: .*", f'  {key}: "{value}"', text)
    config.write_text(text, encoding="utf-8")
    for path in sorted(root.glob("book/*.ipynb")):
        notebook = nbformat.read(path, 4)
        cell = next(cell for cell in notebook.cells if "install" in cell.metadata.get("tags", []))
        line = f'REPOSITORY = "{address}@{branch}"'
        cell.source = re.sub(r"(?m)^REPOSITORY = .*", f"{line}  # fmt: skip", cell.source)
        write_notebook(notebook, path)


def _remote() -> str:
    done = subprocess.run(["git", "remote", "get-url", "origin"], capture_output=True, text=True)
    if done.returncode:
        raise SettingError("There is no git remote named origin. Run `make address URL=...`.")
    return done.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("url", nargs="?", help="default: that of the git remote origin")
    parser.add_argument("--branch", default="main")
    arguments = parser.parse_args()
    set_address(Path.cwd(), arguments.url or _remote(), arguments.branch)
    print("Wrote _config.yml and the chapters. Commit and push them, then build the book.")


if __name__ == "__main__":
    try:
        main()
    except MsaError as error:
        sys.exit(str(error))
