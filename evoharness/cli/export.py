"""`export`: a harness in the form that a command-line agent, or another run, can take."""

from pathlib import Path

from evoharness.analysis.export import export
from evoharness.cli.arguments import Parser


def main(argv: list[str]) -> int:
    parser = Parser("export", "Seed another run with seed_genome=DIR/genome.yaml.")
    parser.add_argument("run", type=Path, metavar="RUN")
    parser.add_argument("--out", type=Path, metavar="DIR", help="by default, under RUN/export/")
    parser.add_argument("--genome", metavar="ID", help="an elite's id, in place of the champion")
    args = parser.parse_args(argv)
    out = args.out or args.run / "export" / (args.genome or "champion")
    print(*export(args.run, out, args.genome), sep="\n")
    return 0
