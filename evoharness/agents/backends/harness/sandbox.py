"""Command lines that run a program under bubblewrap, where it sees only what it is given."""

import functools
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path

from evoharness.eda_flow.tools.process import run_tool, scratch

PYTHON = Path(sys.executable).resolve()
"""Outside any virtual environment, so that a sandbox needs only the standard library."""

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64")
_FOR_PROGRAMS = ("ld.so.cache", "alternatives", "localtime")
_FOR_THE_NETWORK = (
    *("resolv.conf", "hosts", "nsswitch.conf", "services", "passwd", "group"),
    *("ssl/certs", "ssl/cert.pem", "ssl/openssl.cnf", "ca-certificates", "pki/ca-trust"),
    *("pki/tls/certs", "pki/tls/cert.pem"),
)
_BESIDE_BIN = ("lib", "lib64", "libexec", "pyvenv.cfg")
_MOST_LINKS = 10


@dataclass(frozen=True)
class Sandbox:
    hidden: tuple[Path, ...] = ()
    """Covered even where they lie in something that is mounted: the run, the cache, the answers."""

    def command(
        self,
        argv: Sequence[str],
        cwd: Path,
        *,
        read: Iterable[Path] = (),
        write: Iterable[Path] = (),
        network: bool = False,
    ) -> list[str]:
        """Each path keeps its place. Beside them there are the system's programs and Python."""
        etc = (*_FOR_PROGRAMS, *(_FOR_THE_NETWORK if network else ()))
        system = [*map(Path, _SYSTEM), Path(sys.base_prefix)]
        shown = (*system, *(Path("/etc", name) for name in etc), *read)
        mounts = {path: "--ro-bind" for path in shown if path.exists()}
        mounts |= dict.fromkeys(write, "--bind")
        covered = list(self._covered(mounts, system))
        words = ["bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"]
        words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
        # The deeper of two paths comes later, and so wins.
        for path in sorted({*mounts, *covered}, key=lambda path: (len(path.parts), path)):
            if path in covered:
                words += ["--tmpfs", str(path)]
            elif not _is_shown(path, mounts, covered):
                words += [mounts[path], str(path), str(path)]
        return [*words, *["--share-net"] * network, "--chdir", str(cwd), "--", *argv]

    def _covered(self, mounts: Iterable[Path], system: Sequence[Path]) -> Iterator[Path]:
        """Each hidden folder, at every place where a mount would show it."""
        suites = Path(str(resources.files("evoharness"))) / "suites"
        for hidden in (path.resolve() for path in (*self.hidden, suites) if path.is_dir()):
            if not any(path.resolve().is_relative_to(hidden) for path in system):
                for mount in mounts:
                    if hidden.is_relative_to(mount.resolve()):
                        yield mount / hidden.relative_to(mount.resolve())


@functools.cache
def sandbox_fault() -> str | None:
    """Why there can be no sandbox on this machine."""
    if not shutil.which("bwrap"):
        return "bubblewrap is missing. Get it with: sudo apt-get install bubblewrap"
    with scratch() as folder:
        argv = Sandbox().command([str(PYTHON), "-c", ""], folder, write=[folder])
        run = run_tool(argv, folder, deadline_s=120)
    if not run.returncode:
        return None
    return (
        f"bubblewrap cannot start here ({run.output.strip()[-200:]}). It needs user namespaces, "
        "which some containers and AppArmor profiles forbid"
    )


def installations(program: str, words: Iterable[str]) -> Iterator[Path]:
    """What a command needs to start: the programs on PATH, its own, and the files that it names."""
    searched = (Path(folder) for folder in os.environ.get("PATH", "").split(os.pathsep))
    for folder in (folder for folder in searched if folder.is_absolute()):
        yield from _installed_with(folder)
    for word in (shutil.which(program) or program, *words):
        if word.startswith("/") and os.access(word, os.R_OK) and Path(word).is_file():
            for path in _links(Path(word)):
                packages = (folder for folder in path.parents if folder.name == "node_modules")
                yield from (path, *packages)
                yield from _installed_with(path.parent) if path.parent.name == "bin" else ()


def _installed_with(programs: Path) -> Iterator[Path]:
    """A version manager's shims need its whole folder. `~/.local/share` is the user's own data."""
    yield programs.parent if programs.name == "shims" else programs
    if programs.name == "bin" and programs.parent != Path.home():
        yield from (programs.parent / name for name in _BESIDE_BIN)
        yield from [programs.parent / "share"] if programs.parent.name != ".local" else ()


def _links(path: Path) -> Iterator[Path]:
    for _ in range(_MOST_LINKS):
        yield Path(os.path.normpath(path))
        if not path.is_symlink():
            return
        path = path.parent / path.readlink()


def _is_shown(path: Path, mounts: dict[Path, str], covered: Sequence[Path]) -> bool:
    """Whether the nearest mount above it already gives it, with the rights that it needs."""
    above = next((folder for folder in path.parents if folder in mounts or folder in covered), None)
    return (
        above is not None and above not in covered and mounts[path] in (mounts[above], "--ro-bind")
    )
