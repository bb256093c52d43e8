"""Converts the `optimize.jsonl` of release 0.2.0 into a journal. The old file stays as it is."""

import json
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, cast

from filelock import FileLock, Timeout

from evoharness.errors import UsageError
from evoharness.files import write_whole
from evoharness.runs.journal import JOURNAL, encode, first_row, replay
from evoharness.runs.rows import OPTIMIZE, Attempt, EndRow, Row
from evoharness.runs.trial import trial_row
from evoharness.search.genome.space import declare
from evoharness.suites.optimize.history import Assignment, OptimizeHistory, as_result, header

OLD_JOURNAL = "optimize.jsonl"
_WAIT_S = 10


def migrate(folder: Path) -> None:
    """Give a folder of 0.2.0's `optimize` its journal. Any other folder is left alone."""
    old, new = folder / OLD_JOURNAL, folder / JOURNAL
    if not old.is_file():
        return
    try:
        if not first_row(new):
            # It is the lock that 0.2.0 holds while it runs.
            with FileLock(old.with_suffix(".lock"), timeout=_WAIT_S):
                if not first_row(new) and (lines := _converted(old)):
                    write_whole(new, lines, sync=True)
        size = old.stat().st_size
        if first_row(new).get("migrated_bytes", size) != size:
            raise UsageError(
                f"Release 0.2.0 went on in {folder} after it was converted. Move {JOURNAL} away to "
                f"convert it again, or {OLD_JOURNAL} to keep what this release did."
            )
    except Timeout:
        raise UsageError(f"another process is already running {folder}") from None
    except OSError as error:
        raise UsageError(
            f"{folder} is from release 0.2.0, and its journal cannot be converted there: "
            f"{error.strerror}. Copy the folder to a place where you may write."
        ) from None
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise UsageError(f"The journal in {folder} is damaged: {error!r}") from None


def _converted(old: Path) -> bytes:
    stored: list[Any] = [row for row, _ in replay(old)]
    history, lines = OptimizeHistory(), []

    def add(rows: list[Row]) -> None:
        for row in rows:
            history.apply(row, 0)
            lines.append(encode(row, stored[0]["run_id"]))

    for row in stored:
        if row["kind"] == "optimize":
            config = row["config"] | {"experiment": OPTIMIZE}
            provides = () if config["agent"]["name"] == "rewriter" else {"model_agent"}
            seed_genome = declare(config["genome"], provides=provides).seed_genome
            if not history.started:
                named = (later["design"] for later in stored if later["kind"] == "attempt")
                tools = row["identity"]["tools"] | {"design": row["identity"]["design"]}
                first = header(config, tools, next(named, Path(config["design"]).name), seed_genome)
                written = datetime.fromtimestamp(old.stat().st_mtime, UTC)
                first["created"] = written.isoformat(timespec="seconds")
                first["migrated_bytes"] = old.stat().st_size
                add([first])
            add(history.settings_rows(config, seed_genome))
        elif row["kind"] == "pick":
            add(history.round_rows(row["genome"], row["features"], row["start_mhz"]))
        elif row["kind"] == "order":
            assignment = Assignment(base=row["base"], family=row["family"], known=row["known"])
            genome = history.genomes[history.rounds[-1]["genome_id"]]["genome"]
            add(history.order_rows(assignment, row["seed"], genome))
        else:
            fields = {name: row[name] for name in Attempt.__annotations__ if name in row}
            result = as_result(cast(Attempt, fields | {"index": 0}), row["spent_cpu_s"])
            add([trial_row(row["index"], history.orders[row["index"]], result, row["elapsed_s"])])
    # The old journal has no row for its end: only the summary says that it got there.
    with suppress(FileNotFoundError, ValueError, LookupError):
        summary = json.loads(old.with_name("summary.json").read_bytes())
        trials, reason = len(history.trials), summary["ended_by"]
        if reason.startswith("limits."):
            reason = reason.removeprefix("limits.").split()[0]
        if stored and summary["attempts"] == trials:
            add([EndRow(kind="end", trial=trials, reason=reason, elapsed_s=history.elapsed_s)])
    return b"".join(lines)
