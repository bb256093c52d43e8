"""Serves the report on this machine only, made afresh as the journals grow."""

import contextlib
import fcntl
import threading
from collections.abc import Sequence
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

from evoharness.analysis.folders import find_runs
from evoharness.analysis.report.page import Served, run_page, sweep_page
from evoharness.errors import UsageError
from evoharness.runs.journal import JOURNAL
from evoharness.runs.suite import text_id

_HOST = "127.0.0.1"


class ReportServer(ThreadingHTTPServer):
    """Answers with pages only, never with a file. Port 0 takes any free one."""

    def __init__(self, paths: Sequence[Path], port: int = 0) -> None:
        find_runs(paths)
        try:
            super().__init__((_HOST, port), _Handler)
        except (OSError, OverflowError) as error:
            raise UsageError(f"cannot serve on {_HOST}:{port}: {error}") from None
        self.paths = paths
        self.url = f"http://{_HOST}:{self.server_port}/"
        # One page at a time bounds the memory, however many tabs are open.
        self.rendering = threading.Lock()

    def answer(self, address: str) -> str | None:
        """The page at `address`, or with `?version` a token that changes when the page would."""
        parts = urlsplit(address)
        links = {run: f"/runs/{text_id(str(run))}" for run in find_runs(self.paths)}
        runs = [run for run, link in links.items() if parts.path in ("/", link)]
        if not runs:
            return None
        watched = [file for run in runs for file in (run / JOURNAL, run / "summary.json")]
        times = [file.stat().st_mtime_ns for file in watched if file.exists()]
        running = any(map(_is_running, runs))
        served = Served(text_id(str([running, *times])), running)
        if parts.query == "version":
            return served.version
        with self.rendering:
            return run_page(runs[0], served) if len(runs) == 1 else sweep_page(links, served)


def _is_running(run: Path) -> bool:
    """Whether a writer holds the journal's lock, which even a kill releases.

    `FileLock` would write to the folder, and two of its probes would take each other for a run.
    """
    try:
        with (run / JOURNAL).with_suffix(".lock").open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


class _Handler(BaseHTTPRequestHandler):
    server: ReportServer

    def do_GET(self) -> None:
        # A web site can point its own name at 127.0.0.1; its requests still carry that name.
        if self.headers.get("Host", "").partition(":")[0] not in (_HOST, "localhost"):
            self.send_error(HTTPStatus.FORBIDDEN)
            return
        try:
            page = self.server.answer(self.path)
        except UsageError as error:
            self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, explain=str(error))
            return
        if page is None:
            self.send_error(HTTPStatus.NOT_FOUND)
            return
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        with contextlib.suppress(ConnectionError):
            self.wfile.write(page.encode())

    def log_message(self, format: str, *args: object) -> None:
        """Open pages ask every few seconds, which would bury the address."""
