"""A query's result as a table, CSV or JSON, with text kept as text in each."""

import shutil
import sys

import polars as pl


def as_table(frame: pl.DataFrame) -> str:
    """Every row and column. What is too wide for the terminal is listed a field to a line."""
    # A control character in a model's text could move the cursor or retitle the window.
    printable = _flat(frame).with_columns(pl.col(pl.String).str.replace_all(r"\p{Cc}+", " "))
    with pl.Config(
        tbl_rows=-1,
        tbl_cols=-1,
        tbl_width_chars=-1,
        fmt_str_lengths=100,
        tbl_cell_numeric_alignment="RIGHT",
        tbl_hide_column_data_types=True,
        tbl_hide_dataframe_shape=True,
    ):
        table = f"{printable}\n"
    if table.index("\n") <= shutil.get_terminal_size((sys.maxsize, 0)).columns or frame.is_empty():
        return table
    width = max(map(len, frame.columns))
    return "\n".join(
        "".join(f"{name:>{width}}  {'null' if x is None else x}\n" for name, x in row.items())
        for row in printable.iter_rows(named=True)
    )


def as_csv(frame: pl.DataFrame) -> str:
    """CSV in which a spreadsheet finds no formula. Only text is touched, so numbers keep signs."""
    cells = _flat(frame).with_columns(_defused(pl.col(pl.String)))
    header = pl.select(_defused(pl.lit(pl.Series(frame.columns)))).transpose()
    return header.write_csv(include_header=False) + cells.write_csv(include_header=False)


def as_json(frame: pl.DataFrame) -> str:
    """An array with one object a row."""
    return frame.write_json() + "\n"


def _defused(text: pl.Expr) -> pl.Expr:
    formula = text.str.contains(r"^(\s*[=+\-@]|[\t\r])") & ~text.str.contains(
        r"^[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?$"
    )
    return pl.when(formula).then(text.str.replace("^", "'")).otherwise(text)


def _flat(frame: pl.DataFrame) -> pl.DataFrame:
    """`frame` with lists and structs as JSON text."""
    return frame.with_columns(
        pl.when(pl.col(name).is_not_null())
        .then(pl.struct(v=name).struct.json_encode().str.slice(len('{"v":')).str.head(-1))
        .alias(name)
        for name, kind in frame.schema.items()
        if kind.is_nested()
    )
