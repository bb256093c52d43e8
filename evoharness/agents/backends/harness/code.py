"""Runs a harness's own hooks and scripts: with no network, no key, and only copies of files."""

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from evoharness.agents.backends.harness.sandbox import PYTHON, Sandbox, sandbox_fault
from evoharness.eda_flow.tools.process import run_tool, scratch, write_files
from evoharness.runs.suite import StopRun

CPU_LIMIT_S, _DEADLINE_S, _MEMORY_MB, _FILE_MB = 20, 120, 2048, 16
_OUTPUT_CHARS = 1 << 20
# Outside the sandbox, so that the code can reach these two files only through its own streams.
_REDIRECT = 'exec "$@" <input >output'


@dataclass(frozen=True)
class Ran:
    status: int
    output: str
    errors: str


def run_code(
    sandbox: Sandbox,
    harness: Mapping[str, str],
    workspace: Mapping[str, str],
    path: str,
    arguments: Sequence[str] = (),
    text_in: str = "",
) -> Ran:
    """It starts in a copy of the `workspace`, and finds its own folder under $HARNESS."""
    if fault := sandbox_fault():
        raise StopRun(f"{path} may run only in a sandbox, and {fault}.")
    with scratch() as root:
        own, work = root / "harness", root / "workspace"
        work.mkdir()
        write_files(root, {"input": text_in})
        write_files(own, harness)
        write_files(work, {_inside(name): text for name, text in workspace.items()})
        argv = [*_interpreter(path, harness[path]), str(own / path), *arguments]
        boxed = sandbox.command(argv, work, read=[own], write=[work])
        env = {"HARNESS": str(own), "HOME": "/tmp", "TMPDIR": "/tmp", "PYTHONHASHSEED": "0"}
        env |= dict.fromkeys(("PYTHONPATH", "PYTHONHOME"), "")
        env["PATH"] = f"{PYTHON.parent}:/usr/local/bin:{os.defpath}"
        try:
            run = run_tool(
                ["/bin/sh", "-c", _REDIRECT, "sh", *boxed],
                root,
                deadline_s=_DEADLINE_S,
                cpu_limit_s=CPU_LIMIT_S,
                memory_mb=_MEMORY_MB,
                file_mb=_FILE_MB,
                env=env,
            )
        except (OSError, ValueError) as error:
            return Ran(1, "", f"It could not start: {error}")
        output = (root / "output").read_bytes().decode(errors="replace")[:_OUTPUT_CHARS]
    errors = run.output[-_OUTPUT_CHARS:] + "It did not end in time." * run.timed_out
    # The folder has another name each time, which would make each request a new one.
    output, errors = (text.replace(f"{root}/", "") for text in (output, errors))
    return Ran(run.returncode, output, errors)


def _interpreter(path: str, text: str) -> list[str]:
    if path.endswith(".py"):
        return [str(PYTHON), "-B", "-s"]
    first = text.partition("\n")[0]
    named = re.fullmatch(r"#!([\w /.+-]+)", first)
    return shlex.split(named[1]) if named else ["bash"]


def _inside(name: str) -> str:
    """A user's file may have been named from another folder."""
    return "/".join("__" if part == ".." else part for part in name.split("/") if part)
