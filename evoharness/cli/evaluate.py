"""`evaluate`: scores given harnesses on every task of an experiment."""

import os
from pathlib import Path

from evoharness.assembly.evaluate import for_evaluation
from evoharness.assembly.search import start_search
from evoharness.cli.arguments import Parser
from evoharness.cli.config import composed, require_suite
from evoharness.cli.terminal import showing
from evoharness.settings.config import Config, settle


def main(argv: list[str]) -> int:
    parser = Parser("evaluate", "The result is a run: `query`, `report` and `resume` take it.")
    parser.add_argument(
        "--genome",
        nargs="+",
        action="extend",
        required=True,
        metavar="FILE_OR_RUN",
        help="a run's answer, a folder from `export`, a file of genes, or the word `seed`",
    )
    parser.add_argument("--trials", type=int, default=5, metavar="N", help="on each task (5)")
    parser.add_argument("--config-dir", type=Path, metavar="DIR", help="as for a search")
    parser.add_overrides("+experiment=root_cause, agent=claude, run_dir=DIR")
    # A setting may follow the list of genomes.
    settings = [word for word in argv if _is_setting(word)]
    args = parser.parse_args([word for word in argv if word not in settings])
    overrides = [*settings, *args.overrides]
    values = composed(overrides, "config", args.config_dir)
    require_suite(values["suite"])
    config = for_evaluation(settle(Config, values, overrides), args.genome, args.trials)
    with showing(folder := Path(values["run_dir"]).absolute()) as display:
        start_search(config, folder, display)
    return 0


def _is_setting(word: str) -> bool:
    return "=" in word and not word.startswith("-") and not os.path.lexists(word)
