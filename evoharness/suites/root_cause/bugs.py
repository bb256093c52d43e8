"""Reads task folders. Only the workspace and the log of a bug ever reach the agent."""

import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, PositiveInt, field_validator

from evoharness.declared import Declared, OneOrMore, parse
from evoharness.eda_flow.design import read_source
from evoharness.errors import UsageError
from evoharness.runs.suite import Split
from evoharness.yaml_text import read_yaml

BUNDLED = Path(__file__).parent / "tasks"
LOG = "failure.log"
TASK_FILE = "task.yaml"
MAX_TASK_BYTES = 32 << 20


class Answer(Declared):
    file: str
    lines: OneOrMore[PositiveInt] = Field(min_length=1)
    """Any of these counts, since a faulty statement can span several."""
    change: str = ""
    terms: tuple[tuple[str, ...], ...] = ()
    """For the graded score: a good recommendation has one wording from each group."""

    @field_validator("file")
    @classmethod
    def _as_listed(cls, file: str) -> str:
        """`./rtl/a.v` and `rtl\\a.v` are the workspace's `rtl/a.v`."""
        return posixpath.normpath(file.replace("\\", "/"))


class TaskFile(Declared):
    answer: Answer
    workspace: str = "workspace"
    split: Split | None = None
    plant: str | None = None
    """Replaces the answer's first line, so that several tasks can share one working design."""
    features: Mapping[str, float] = {}


@dataclass(frozen=True)
class Bug:
    files: Mapping[str, str]
    """The workspace and the log, held in memory: the tools have no path to anything else."""
    declared: TaskFile


def load_bugs(folder: Path) -> dict[str, Bug]:
    """Every task directly below `folder`, by the name of its own folder."""
    task_files = sorted(folder.glob(f"*/{TASK_FILE}"))
    if not task_files:
        raise UsageError(f"suite.path: no folder in {folder} has a {TASK_FILE}.")
    hidden = [path.resolve() for path in task_files]
    try:
        return {path.parent.name: _load(path, hidden) for path in task_files}
    except OSError as error:
        raise UsageError(f"{error.filename}: {error.strerror}.") from None


def planted(text: str, number: int, faulty: str) -> str:
    """With `faulty` in place of a line, at that line's indentation."""
    lines = text.split("\n")
    working = lines[number - 1]
    lines[number - 1] = working.removesuffix(working.lstrip()) + faulty.strip()
    return "\n".join(lines)


def _load(path: Path, hidden: list[Path]) -> Bug:
    declared = parse(TaskFile, read_yaml(path), f"{path}: task")
    workspace = (path.parent / declared.workspace).resolve()
    if not workspace.is_dir():
        raise UsageError(f"{path}: the workspace {workspace} is not a folder.")
    if any(answer.is_relative_to(workspace) for answer in hidden):
        raise UsageError(f"{path}: the workspace holds a {TASK_FILE}, and so an answer.")
    log = path.with_name(LOG)
    if log.resolve() in hidden:
        raise UsageError(f"{log} is a link to an answer.")
    files, room = {}, MAX_TASK_BYTES
    for name, source in (*_sources(workspace), (LOG, log)):
        room -= source.stat().st_size
        if room < 0:
            raise UsageError(f"{path}: the workspace and log exceed {MAX_TASK_BYTES >> 20} MB.")
        files[name] = read_source(source)
    if "\0" in files[LOG]:
        raise UsageError(f"{log} is not UTF-8 text.")
    files = {name: text for name, text in sorted(files.items()) if "\0" not in text}

    answer = declared.answer
    if answer.file not in files:
        raise UsageError(f"{path}: {answer.file} is not a UTF-8 text file of the workspace.")
    lines = files[answer.file].split("\n")
    if max(answer.lines) > len(lines) - (not lines[-1]):
        raise UsageError(f"{path}: {answer.file} has no line {max(answer.lines)}.")
    if declared.plant is not None:
        files[answer.file] = planted(files[answer.file], answer.lines[0], declared.plant)
    return Bug(files, declared)


def _sources(workspace: Path) -> Iterator[tuple[str, Path]]:
    """Hidden names are left out, since a `.git` holds the fix, and so are links that lead out."""

    def visible(path: Path) -> bool:
        return path.is_relative_to(workspace) and not any(
            part.startswith(".") or part == "__pycache__"
            for part in path.relative_to(workspace).parts
        )

    for parent, folders, names in os.walk(workspace):
        folders[:] = [name for name in folders if visible(Path(parent, name))]
        for path in (Path(parent, name) for name in names):
            if visible(path) and path.is_file() and visible(path.resolve()):
                yield path.relative_to(workspace).as_posix(), path
