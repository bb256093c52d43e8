"""Lets a command call what must run outside its sandbox: the checker, and a harness's code.

In the command's folder each of those is a stub, which sends its arguments over a Unix socket.
"""

import contextvars
import json
import os
import shlex
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from evoharness.agents.backends.harness.code import Ran
from evoharness.agents.backends.harness.sandbox import PYTHON
from evoharness.runs.executors.turns import waiting
from evoharness.runs.trial import in_background

T = TypeVar("T")
Serve = Callable[[str, Sequence[str], str], Ran]
"""Takes a stub's path, its arguments and its input."""

_CLIENT = Path(__file__).with_name("bridge_client.py")
_POLL_S, _SENDING_S, _REQUEST_BYTES = 0.05, 10, 8 << 20
_NOTE = "# A stub. What it stands for runs outside this folder, on a copy of it."


class _Request(BaseModel):
    path: str
    arguments: list[str]
    input: str


class Bridge:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        folder.mkdir()
        (folder / _CLIENT.name).write_bytes(_CLIENT.read_bytes())

    def stub(self, path: str) -> str:
        """In the language that its name leads a caller to expect."""
        argv = [str(PYTHON), "-I", str(self.folder / _CLIENT.name), path]
        if path.endswith(".py"):
            body = f"import os, sys\nos.execv({argv[0]!r}, {argv!r} + sys.argv[1:])"
            return f"#!{PYTHON}\n{_NOTE}\n{body}\n"
        return f'#!/bin/sh\n{_NOTE}\nexec {shlex.join(argv)} "$@"\n'

    def during(self, work: Callable[[], T], serve: Serve) -> T:
        """Serve the stubs, in this thread, until `work` has ended in another."""
        (self.folder / "socket").unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX) as server:
            # A socket's path may have only 108 bytes.
            handle = os.open(self.folder, os.O_RDONLY)
            try:
                server.bind(f"/proc/self/fd/{handle}/socket")
            finally:
                os.close(handle)
            server.listen()
            server.settimeout(_POLL_S)
            context = contextvars.copy_context()
            running = in_background(lambda: context.run(work))
            while True:
                with waiting():
                    caller = _next_caller(server, running.done)
                if caller is None:
                    return running.result()
                with caller:
                    _answer(caller, serve)


def _next_caller(server: socket.socket, is_over: Callable[[], bool]) -> socket.socket | None:
    while not is_over():
        with suppress(TimeoutError):
            return server.accept()[0]
    return None


def _answer(caller: socket.socket, serve: Serve) -> None:
    caller.settimeout(_SENDING_S)
    try:
        with caller.makefile("rb") as lines:
            request = _Request.model_validate_json(lines.readline(_REQUEST_BYTES))
    except (OSError, ValidationError):
        return
    ran = serve(request.path, request.arguments, request.input)
    with suppress(OSError):
        caller.sendall(json.dumps(vars(ran)).encode())
