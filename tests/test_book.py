"""The built book and the report, in a browser."""

import shutil
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import unquote, urlsplit

import pytest
from bs4 import BeautifulSoup
from playwright.sync_api import sync_playwright

from msa_lib.notebook.execute import chapters
from tests.helpers import ROOT, program
from tools.address import COLAB, set_address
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
    assert page.locator("mjx-container").count() > 10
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
    assert page.locator("a[href*='executablebooks/jupyter-book']").count() == 0
    has_address = COLAB in (ROOT / "_config.yml").read_text()
    assert page.locator("a[href*='colab']").count() == has_address


def test_every_page_fits_a_phone_asks_for_nothing_outside_and_has_no_broken_link(browser, pages):
    page, outside, links = browser.new_page(viewport={"width": 390, "height": 800}), [], set()
    page.route("http*://**", lambda route: (outside.append(route.request.url), route.abort()))
    for file in pages.rglob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, file.name
        assert page.evaluate("[...document.images].every(i => i.alt && i.naturalWidth)"), file.name
        names = page.locator("table code > span")
        assert names.evaluate_all("all => all.every(n => n.getClientRects().length < 2)"), file.name
        links |= set(page.locator("article a[href]").evaluate_all("all => all.map(a => a.href)"))
    assert outside == []
    anchors = {}
    for link in filter(lambda link: link.scheme == "file", map(urlsplit, links)):
        if link.path not in anchors:
            target = BeautifulSoup(Path(unquote(link.path)).read_bytes(), "html.parser")
            anchors[link.path] = {"", *(tag["id"] for tag in target.find_all(id=True))}
        assert unquote(link.fragment) in anchors[link.path], link
    assert len(anchors) > 20


def test_search_finds_a_chapter(browser, pages):
    handler = partial(SimpleHTTPRequestHandler, directory=pages.parent)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        page = browser.new_page()
        page.goto(f"http://127.0.0.1:{server.server_port}/search.html?q=commonsense")
        page.wait_for_selector("#search-results a[href*='ket.html']")
        server.shutdown()


def test_once_the_address_is_set_each_chapter_links_to_itself_on_colab(browser, tmp_path):
    copy_book(tmp_path)
    set_address(tmp_path, "git@github.com:owner/book.git", "trunk")
    folder, page = build(tmp_path).parent / "book", browser.new_page()
    for name in chapters():
        page.goto((folder / f"{name}.html").as_uri())
        link = page.locator("a[href*='colab']").get_attribute("href")
        assert link == f"{COLAB}/github/owner/book/blob/trunk/book/{name}.ipynb"


def test_a_report_reads_offline(browser, tmp_path):
    options = ["-p", "dataset", "sample", "-p", "epochs", "1", "--out", tmp_path]
    done = program("msa", "run", "rntn", *options)
    assert done.returncode == 0, done.stderr
    assert_maths_renders_offline(browser, tmp_path / "report.html")
