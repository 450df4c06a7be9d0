"""The built book and the report, in a browser; and the wheel, outside the checkout."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from msa_lib.notebook.execute import chapters
from tests.helpers import ROOT, program
from tools.book import build, copy_book

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def assert_maths_renders_offline(browser, file):
    page, outside = browser.new_page(), []
    page.route("http*://**", lambda route: (outside.append(route.request.url), route.abort()))
    page.goto(file.as_uri())
    page.wait_for_selector("mjx-container svg")
    assert page.locator("mjx-container").count() > 20
    assert page.locator("[data-mjx-error]").count() == 0
    assert outside == []
    return page


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    root = tmp_path_factory.mktemp("book")
    copy_book(root)
    return build(root).parent / "book"


@pytest.mark.parametrize("chapter", chapters())
def test_the_book_builds_clean_and_its_maths_renders_offline(browser, pages, chapter):
    page = assert_maths_renders_offline(browser, pages / f"{chapter}.html")
    descriptions = page.locator("article img").evaluate_all("images => images.map(i => i.alt)")
    assert descriptions
    assert all(len(text.split()) > 5 for text in descriptions)
    assert page.locator("a[href*='colab'], a[href*='executablebooks/jupyter-book']").count() == 0


def test_a_wheel_runs_a_chapter_outside_the_checkout_and_its_report_reads_offline(
    browser, tmp_path
):
    site = tmp_path / "site"
    done = program("python", "-m", "pip", "install", "--no-deps", "--target", site, ROOT)
    assert done.returncode == 0, done.stderr
    where = program(
        "python", "-c", "from msa_lib.files import BOOK; print(BOOK)", cwd=tmp_path, PYTHONPATH=site
    )
    assert where.stdout.strip() == str(site / "msa_lib/book")
    done = program(
        "msa",
        "run",
        "rntn",
        "-p",
        "dataset",
        "sample",
        "--out",
        "out",
        cwd=tmp_path,
        PYTHONPATH=site,
    )
    assert done.returncode == 0, done.stderr
    assert_maths_renders_offline(browser, tmp_path / "out/report.html")
