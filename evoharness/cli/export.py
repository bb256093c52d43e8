"""`export`: a run's answer in the form that a command-line agent, or another run, can take."""

import sys
from pathlib import Path

from evoharness.analysis.export import export
from evoharness.cli.arguments import Parser


def main(argv: list[str]) -> int:
    parser = Parser("export", "Seed another run with seed_genome=DIR/genome.yaml.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="DIR", help="by default, under RUN/export/")
    other = parser.add_mutually_exclusive_group()
    other.add_argument("--genome", metavar="ID", help="one harness, in place of the answer")
    other.add_argument("--best-guess", action="store_true", help="the unconfirmed best guess")
    args = parser.parse_args(argv)
    name = args.genome or ("best_guess" if args.best_guess else "champion")
    out = args.out or args.run / "export" / name
    exported = export(args.run, out, args.genome, guess=args.best_guess)
    print(exported.what, file=sys.stderr)
    print(*exported.paths, sep="\n")
    return 0
