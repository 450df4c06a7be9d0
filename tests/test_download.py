import hashlib
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from msa_lib.data.datasets import load_dataset
from msa_lib.data.download import RemoteFile, fetch
from msa_lib.data.entries import Entry
from msa_lib.errors import DataError

CONTENT = b"tree\n" * 50_000
SHA256 = hashlib.sha256(CONTENT).hexdigest()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        mode = self.path.split("/")[1]
        if mode == "absent":
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()
        body = CONTENT.upper() if mode == "altered" else CONTENT
        self.wfile.write(body[:100_000])
        time.sleep(1.5 if mode == "slow" else 0)
        if mode != "cut":
            self.wfile.write(body[100_000:])

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(monkeypatch):
    monkeypatch.delenv("MSA_DATA_MIRROR", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def remote(server, mode):
    return RemoteFile("set/train.txt", f"{server.url}/{mode}/train.txt", SHA256)


def cached(cache):
    return [path.name for path in cache.rglob("*") if path.is_file() and path.suffix != ".lock"]


def test_a_file_may_be_known_by_gits_name_for_it_and_may_be_optional(server):
    name = (
        subprocess.check_output(["git", "hash-object", "--stdin"], input=CONTENT).decode().strip()
    )
    good, altered = (RemoteFile(k, f"{server.url}/{k}/x", name) for k in ("good", "altered"))
    found = Entry("", "", "", "", {"train": good}, optional={"more": altered}).fetch()
    assert {role: path.read_bytes() for role, path in found.items()} == {"train": CONTENT}


def test_a_file_is_fetched_once(server):
    assert fetch(remote(server, "good")).read_bytes() == CONTENT
    assert fetch(remote(server, "good")).read_bytes() == CONTENT
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("mode", "cause"), [("cut", "IncompleteRead"), ("altered", "wrong checksum"), ("absent", "404")]
)
def test_a_failed_download_leaves_nothing_and_names_the_ways_out(server, cache, mode, cause):
    with pytest.raises(DataError, match=f"(?s){cause}.*MSA_DATA_MIRROR"):
        fetch(remote(server, mode))
    assert cached(cache) == []


def test_a_damaged_cached_file_is_replaced_or_removed(server, cache):
    fetch(remote(server, "good")).write_bytes(b"damaged")
    assert fetch(remote(server, "good")).read_bytes() == CONTENT
    fetch(remote(server, "good")).write_bytes(b"damaged")
    with pytest.raises(DataError):
        fetch(remote(server, "absent"))
    assert cached(cache) == []


def test_two_processes_share_one_download_and_it_shows_progress(server, cache):
    file = remote(server, "slow")
    code = f"from msa_lib.data.download import *; print(len(fetch({file!r}).read_bytes()))"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    children = [subprocess.Popen([sys.executable, "-c", code], **pipes) for _ in range(2)]
    outputs, bars = zip(*(child.communicate(timeout=60) for child in children), strict=True)
    assert [int(output) for output in outputs] == [len(CONTENT)] * 2
    assert len(server.requests) == 1
    assert cached(cache) == ["train.txt"]
    assert "set/train.txt" in "".join(bars)


def test_a_mirror_address_takes_the_place_of_the_origin(server, monkeypatch):
    monkeypatch.setenv("MSA_DATA_MIRROR", f"{server.url}/good/")
    assert fetch(remote(server, "absent")).read_bytes() == CONTENT
    assert server.requests == ["/good/set/train.txt"]


def test_a_mirror_folder_is_checked_too(server, tmp_path, monkeypatch):
    monkeypatch.setenv("MSA_DATA_MIRROR", str(tmp_path))
    (tmp_path / "set").mkdir()
    (tmp_path / "set/train.txt").write_bytes(b"other")
    with pytest.raises(DataError, match="wrong checksum"):
        fetch(remote(server, "good"))
    (tmp_path / "set/train.txt").write_bytes(CONTENT)
    assert fetch(remote(server, "good")).read_bytes() == CONTENT
    assert server.requests == []


def test_a_data_set_that_cannot_be_had_is_never_replaced_by_the_sample(tmp_path, monkeypatch):
    monkeypatch.setenv("MSA_DATA_MIRROR", str(tmp_path))
    with pytest.raises(DataError, match="ways out"):
        load_dataset("sst")
    with pytest.raises(DataError, match="sst, sample"):
        load_dataset("stt", "trees")
