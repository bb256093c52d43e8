"""The argument parser that the subcommands share."""

import argparse
from typing import NoReturn

from evoharness.cli.main import COMMANDS
from evoharness.errors import UsageError


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, epilog: str = "") -> None:
        super().__init__(
            prog=f"evoharness {command}",
            description=f"{COMMANDS[command][1]}.",
            epilog=epilog,
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )

    def add_design(self) -> None:
        self.add_argument("design", metavar="DESIGN", help="a design's folder, or bundled:NAME")

    def add_overrides(self, examples: str) -> None:
        self.add_argument(
            "overrides", nargs="*", default=[], metavar="key=value", help=f"such as {examples}"
        )

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}. See: {self.prog} --help")
