"""Runs SQL over runs and sweeps."""

import io
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

import duckdb
import polars as pl

from evoharness.analysis.folders import find_runs
from evoharness.analysis.views import connect, shipped_queries
from evoharness.errors import UsageError
from evoharness.files import Outputs

EXPORTED = (
    "runs", "tasks", "objectives", "trials", "attempts", "attempt_fields", "genomes",
    "proposals", "elites", "decisions", "coverage", "policies",
)  # fmt: skip


def query(paths: Sequence[Path], sql: str) -> pl.DataFrame:
    """`sql` is a statement, or just the name of a view or a shipped query."""
    if not (sql := sql.strip()):
        raise UsageError("there is no SQL to run")
    with connect(find_runs(paths), only_for=sql if sql in shipped_queries() else None) as database:
        try:
            result = database.sql(f'FROM "{sql}"' if sql.isidentifier() else sql)
            return pl.DataFrame() if result is None else _frame(result)
        except duckdb.CatalogException as error:
            raise UsageError(
                f"{error}\nThe views are {', '.join(EXPORTED)}. "
                f"The ready queries are {', '.join(shipped_queries())}."
            ) from None
        except duckdb.Error as error:
            raise UsageError(str(error)) from None


def write_parquet(paths: Sequence[Path], sql: str, file: Path) -> None:
    outputs, table = Outputs(file.parent, "query"), io.BytesIO()
    outputs.check([file.name])
    query(paths, sql).write_parquet(table)
    outputs.write({file.name: table.getvalue()})


def export_parquet(paths: Sequence[Path], out: Path) -> list[Path]:
    """Write each view to a file of its name in the folder `out`."""
    outputs, names = Outputs(out, "query"), [f"{view}.parquet" for view in EXPORTED]
    outputs.check(names)
    with connect(find_runs(paths)) as database, tempfile.TemporaryDirectory() as scratch:
        for draft in (Path(scratch, name) for name in names):
            try:
                database.view(draft.stem).write_parquet(str(draft))
            except duckdb.IOException as error:
                raise UsageError(f"cannot write {draft}: {error}") from None
            outputs.write({draft.name: draft.read_bytes()})
    return [out / name for name in names]


def _frame(result: duckdb.DuckDBPyRelation) -> pl.DataFrame:
    # Selecting everything numbers the names that a join repeats.
    result = result.select("*")
    columns = (
        duckdb.SQLExpression(f"#{place}::{_portable(str(kind))}").alias(name)
        for place, (name, kind) in enumerate(zip(result.columns, result.types, strict=True), 1)
    )
    return pl.DataFrame(result.select(*columns))


def _portable(kind: str) -> str:
    """The nearest type that polars can hold and writes to JSON as what it is."""
    if re.search(r"\b(INTERVAL|BLOB|BIT|BIGNUM|UNION|VARIANT|ENUM|NULL)\b", kind):
        return "VARCHAR"
    return re.sub(r"\bDECIMAL\(.*?\)", "DOUBLE", re.sub(r"\bHUGEINT\b", "BIGINT", kind))
