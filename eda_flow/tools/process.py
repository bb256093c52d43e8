"""Runs an outside tool in its own process group, with caps, so that it can never outlive us."""

import atexit
import functools
import math
import os
import signal
import subprocess
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from evoharness.eda_flow.tools.meter import spend

# The watcher blocks on a pipe that only this process holds open, so even kill -9 ends the group.
_GUARD = """
ulimit -c 0; ulimit -t "$1"; ulimit -S -t "$2"; ulimit -v "$3" 2>/dev/null; ulimit -f "$4"; shift 4
exec 3<&0 </dev/null
(read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
exec "$@" 3<&-
"""
# The second try is for files that a dying tool was still writing.
_SWEEP = 'read -r _; rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }'
_INHERITED = ("PATH", "LD_LIBRARY_PATH", "PYTHONPATH", "PYTHONHOME")
_KEPT_OUTPUT_BYTES = 16 << 20


Files = Mapping[str, str | bytes]
"""Contents by relative path."""


class ToolError(Exception):
    """A tool failed for a reason that is not the design's fault. Never cached, never scored."""


@dataclass(frozen=True)
class ToolRun:
    returncode: int
    """Negative when a signal ended the tool."""
    output: str
    """Standard output and error together; of a very long one, the end."""
    cpu_s: float
    timed_out: bool
    written: Mapping[str, bytes] = field(default_factory=dict)
    """After `run_on_files`, the files that the tool made."""


@contextmanager
def scratch() -> Iterator[Path]:
    """An empty folder that is removed afterwards, even if this process is killed."""
    with tempfile.TemporaryDirectory(dir=_scratch_root(), ignore_cleanup_errors=True) as folder:
        yield Path(folder)


@functools.cache
def _scratch_root() -> str:
    root = tempfile.mkdtemp(prefix="evoharness-")
    sweeper = subprocess.Popen(
        ["/bin/sh", "-c", _SWEEP, "sweeper", root],
        env={"PATH": os.defpath},
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    atexit.register(sweeper.communicate)
    return root


def run_tool(
    argv: Sequence[str | Path],
    cwd: Path,
    *,
    deadline_s: float,
    cpu_limit_s: int | None = None,
    memory_mb: int | None = 4096,
    file_mb: int = 256,
    env: Mapping[str, str] | None = None,
) -> ToolRun:
    """Run `argv` to its end or its deadline. It sees `env` and the search paths, and no secret.

    Reaching `cpu_limit_s` is a timeout too, and one that does not depend on the machine's load.
    """
    caps = (
        # The soft limit's own signal tells it from any other end. The hard one backs it up.
        cpu_limit_s + 1 if cpu_limit_s else "unlimited",
        cpu_limit_s or "unlimited",
        memory_mb * 1024 if memory_mb else "unlimited",
        file_mb * 2048,
    )
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    private = {"HOME": str(cwd), "TMPDIR": str(cwd), "LANG": "C.UTF-8"}
    one_thread = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    expired = threading.Event()
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(
            ["/bin/sh", "-c", _GUARD, "tool", *map(str, caps), *map(str, argv)],
            cwd=cwd,
            env={**inherited, **private, **one_thread, **(env or {})},
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            start_new_session=True,
        ) as child,
    ):

        def kill_group() -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)

        def expire() -> None:
            expired.set()
            kill_group()

        timer = threading.Timer(deadline_s, expire)
        timer.daemon = True
        timer.start()
        try:
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        finally:
            timer.cancel()
            kill_group()
        log.seek(max(0, log.seek(0, os.SEEK_END) - _KEPT_OUTPUT_BYTES))
        output = log.read().decode(errors="replace")
    cpu_s = usage.ru_utime + usage.ru_stime
    spend(cpu_s)
    killed_over_limit = child.returncode < 0 and cpu_s >= (cpu_limit_s or math.inf)
    out_of_cpu = child.returncode == -signal.SIGXCPU or killed_over_limit
    return ToolRun(child.returncode, output, cpu_s, expired.is_set() or out_of_cpu)


def run_within_cpu(
    argv: Sequence[str | Path], cwd: Path, cpu_limit_s: int, env: Mapping[str, str] | None = None
) -> ToolRun:
    """Only CPU time counts as `timed_out`. What is the machine's fault raises `ToolError`."""
    run = run_tool(argv, cwd, deadline_s=120 + 20 * cpu_limit_s, cpu_limit_s=cpu_limit_s, env=env)
    if run.returncode in (126, 127) and "tool: " in run.output:
        raise ToolError(run.output.strip())
    if run.returncode == -signal.SIGKILL and run.cpu_s < cpu_limit_s:
        raise ToolError(f"{argv[0]} was killed, or got too little of the processor to finish")
    return run


def run_on_files(argv: Sequence[str | Path], files: Files, cpu_limit_s: int) -> ToolRun:
    """`run_within_cpu`, in a folder of its own that holds `files`."""
    with scratch() as folder:
        write_files(folder, files)
        run = run_within_cpu(argv, folder, cpu_limit_s)
        made = (path for path in folder.iterdir() if path.name not in files and path.is_file())
        return replace(run, written={path.name: path.read_bytes() for path in made})


def write_files(folder: Path, files: Files) -> None:
    for name, content in files.items():
        data = content.encode(errors="replace") if isinstance(content, str) else content
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
