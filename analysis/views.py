"""Defines the SQL views over journals: in memory for any runs, or in a run's own `run.duckdb`."""

import glob
import os
import re
import tempfile
import uuid
from collections.abc import Sequence
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from string import Template
from typing import get_args, get_type_hints

import duckdb

from evoharness.errors import UsageError
from evoharness.files import write_whole
from evoharness.runs.journal import JOURNAL
from evoharness.runs.rows import FORMAT, Attempt

DATABASE = "run.duckdb"
ROW_BYTES = 16 << 20
"""Views can read any row that was there when they were made, and later ones up to this size."""
_SQL = files("evoharness.analysis")
_SQL_TYPES = {
    str: "VARCHAR",
    str | None: "VARCHAR",
    float: "DOUBLE",
    int: "BIGINT",
    bool: "BOOLEAN",
}


def shipped_queries() -> dict[str, str]:
    """What each ready query answers, by name. Each is also a view of that name."""
    return {name: sql.splitlines()[0].removeprefix("-- ") for name, sql in _shipped().items()}


def connect(folders: Sequence[Path], *, only_for: str | None = None) -> duckdb.DuckDBPyConnection:
    """The views over these runs as they are now. Each journal is read once, so they all agree.

    With `only_for`, the name of a shipped query, what that does not need of `attempts` is not read.
    """
    try:
        database = _load(folders, only_for)
    except UsageError:
        # A resume cuts off a torn last line, and a read that overlaps the cut sees damage.
        database = _load(folders, only_for)
    _define_views(database)
    return database


def write_database(folder: Path) -> Path:
    """Write `run.duckdb`. It holds only views, so it never goes stale and no writer locks it."""
    target = folder.resolve() / DATABASE
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, DATABASE)
        with duckdb.connect() as database:
            # The older format is for the 1.x clients that many people have.
            database.execute(f"ATTACH {_literal(str(draft))} (STORAGE_VERSION 'v1.4.0')")
            database.execute("USE run")
            database.execute(_journal_beside(target))
            _define_views(database)
        write_whole(target, draft.read_bytes())
    return target


def _load(folders: Sequence[Path], only_for: str | None) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config={"autoinstall_known_extensions": False})
    try:
        database.execute("SET enable_progress_bar = false")
        names = (_literal(glob.escape(str(folder / JOURNAL))) for folder in folders)
        paths = f"[{', '.join(names)}]"
        size = max(map(_row_bytes, folders))
        database.execute(f"CREATE TABLE lines AS {_reading('journal', paths, size, only_for)}")
        database.execute(f"CREATE VIEW attempt_fields AS {_reading('attempt_fields', paths, size)}")
        database.execute("CREATE VIEW journal AS SELECT rowid AS line, * FROM lines")
    except duckdb.Error as error:
        raise UsageError(f"cannot read the journal: {error}") from None
    _check_journals(database)
    return database


def _journal_beside(target: Path) -> str:
    """SQL for views that read the journal in whatever folder the database is in when it is read.

    A file name must be a constant, and the one constant that tells where the open database lies
    is the default `temp_directory`. Where that says nothing, as after ATTACH, they use the
    folder that it was written in. Either way they check that it lies in the folder that they
    read, finding it among the open databases by a schema whose name no other has.
    """
    mark, size = f"run_{uuid.uuid4().hex}", _row_bytes(target.parent)
    folder = f"""CASE parse_filename(current_setting('temp_directory'))
        WHEN '{DATABASE}.tmp' THEN left(current_setting('temp_directory'), -{len(DATABASE) + 4})
        ELSE {_literal(str(target).removesuffix(DATABASE))} END"""
    path = f"regexp_replace({folder}, '[*?[]', '[\\0]', 'g') || '{JOURNAL}'"
    in_place = f"""(
            SELECT CASE WHEN bool_and(path = {folder} || parse_filename(path)) THEN true ELSE error(
                'This run was moved or copied, or is attached to another run. '
                || 'Open its {DATABASE} directly, or use `evoharness query`.'
            ) END
            FROM duckdb_databases() JOIN duckdb_schemas() USING (database_name)
            WHERE schema_name = '{mark}'
        )"""
    return f"""
        CREATE SCHEMA {mark};
        CREATE VIEW journal AS
            SELECT row_number() OVER () AS line, *
            FROM ({_reading("journal", path, size)}) WHERE {in_place};
        CREATE VIEW attempt_fields AS
            FROM ({_reading("attempt_fields", path, size)}) WHERE {in_place}"""


def _row_bytes(folder: Path) -> int:
    """Room for the journal's longest row. DuckDB reserves twice this for each thread.

    A long row spans more than a stride, so only the row at the end of each stride is measured.
    """
    stride, longest = ROW_BYTES // 2, 0
    with suppress(OSError), (folder / JOURNAL).open("rb") as lines:
        while rest := len(lines.readline()):
            longest = max(longest, stride + rest)
            lines.seek(stride, os.SEEK_CUR)
    return max(ROW_BYTES, longest)


def _reading(name: str, paths: str, row_bytes: int, only_for: str | None = None) -> str:
    template = Template(_SQL.joinpath(f"{name}.sql").read_text("utf-8"))
    needed = only_for is None or "attempts" in _shipped()[only_for]
    return template.substitute(
        paths=paths,
        row_bytes=row_bytes,
        attempt=_attempt_columns(only_for is None),
        # No row has the second key, so the column keeps its type and costs nothing.
        attempts="attempts" if needed else "unread",
    )


def _attempt_columns(every: bool) -> str:
    """Those that no shipped query names are a quarter of the time to read, so may be left out."""
    named = set(re.findall(r"\w+", " ".join(_shipped().values())))
    return ", ".join(
        f"{name} {_SQL_TYPES.get(kind) or get_args(kind)[1]}"
        for name, kind in get_type_hints(Attempt, include_extras=True).items()
        if name != "index" and (every or name in named)
    )


def _check_journals(database: duckdb.DuckDBPyConnection) -> None:
    # A line that does not parse is a row of nulls. That is normal at the end, during a write.
    faults = f"""
        SELECT format('{{}} is damaged at line {{}}', filename, 1 + torn - first) FROM (
            SELECT filename, min(line) AS first, min(line) FILTER (kind IS NULL) AS torn
            FROM journal GROUP BY filename HAVING torn < max(line) OR torn = first
        )
        UNION ALL
        SELECT format('{{}} has format {{}}; this version reads format {FORMAT}', filename, format)
        FROM journal WHERE kind = 'run' AND format <> {FORMAT}
        UNION ALL
        SELECT string_agg(parse_dirpath(filename), ' and ' ORDER BY filename)
            || ' are copies of one run, which would count twice: name only one'
        FROM journal WHERE kind = 'run' GROUP BY run_id HAVING count(*) > 1"""
    if found := database.execute(faults).fetchall():
        raise UsageError(found[0][0])


def _define_views(database: duckdb.DuckDBPyConnection) -> None:
    database.execute(_SQL.joinpath("views.sql").read_text("utf-8"))
    for name, sql in _shipped().items():
        database.execute(f"CREATE VIEW {name} AS\n{sql}")


def _shipped() -> dict[str, str]:
    """In the order of their names, in which a query may build on those before it."""
    found = sorted(_SQL.joinpath("queries").iterdir(), key=lambda file: file.name)
    return {file.name.removesuffix(".sql"): file.read_text("utf-8") for file in found}


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
