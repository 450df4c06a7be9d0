"""A pytest plugin that closes two holes in nbval.

It passes a notebook that was saved unexecuted, and would let a chapter reuse cached fits.
"""

import tempfile
from collections.abc import Generator
from pathlib import Path

import pytest

from msa_lib.files import cache_folder


def pytest_runtest_setup(item: pytest.Item) -> None:
    cell = getattr(item, "cell", None)
    if cell is not None and cell.source.strip() and cell.execution_count is None:
        pytest.fail(
            "This cell was saved unexecuted, so there is nothing to compare.", pytrace=False
        )


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session: pytest.Session) -> Generator[None, object, object]:
    if not session.config.getoption("nbval", False):
        return (yield)
    downloads = cache_folder() / "data"
    downloads.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as fresh, pytest.MonkeyPatch.context() as patch:
        Path(fresh, "data").symlink_to(downloads.resolve(), target_is_directory=True)
        patch.setenv("MSA_CACHE_DIR", fresh)
        return (yield)
