"""`query`: SQL over runs and sweeps."""

from pathlib import Path

from evoharness.analysis.formats import as_csv, as_json, as_table
from evoharness.analysis.query import export_parquet, query, write_parquet
from evoharness.analysis.views import shipped_queries
from evoharness.cli.arguments import Parser


def main(argv: list[str]) -> int:
    names = "\n".join(f"  {name:<18} {text}" for name, text in shipped_queries().items())
    parser = Parser("query", f"In place of SQL, name a ready query:\n{names}")
    parser.add_argument("words", nargs="+", metavar="RUN_OR_SWEEP... SQL")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--csv", dest="form", action="store_const", const=as_csv, help="print CSV")
    output.add_argument("--json", dest="form", action="store_const", const=as_json, help="or JSON")
    output.add_argument("--parquet", type=Path, metavar="FILE", help="write the result here")
    output.add_argument(
        "--export", type=Path, metavar="DIR", help="with no SQL: write every view here as Parquet"
    )
    args = parser.parse_intermixed_args(argv)
    if args.export:
        print(*export_parquet([Path(word) for word in args.words], args.export), sep="\n")
        return 0
    *folders, sql = args.words
    if not folders:
        parser.error("Give one or more runs, and then the SQL")
    paths = [Path(folder) for folder in folders]
    if args.parquet:
        write_parquet(paths, sql, args.parquet)
    else:
        print((args.form or as_table)(query(paths, sql)), end="")
    return 0
