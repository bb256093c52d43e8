"""The entry point: picks the subcommand, and turns errors into one message and an exit status."""

import importlib
import io
import os
import signal
import sys
from importlib import metadata, resources

from evoharness.errors import UsageError
from evoharness.garbage import collect_rarely

# Each is a module here with a `main(argv)`, imported only when called so that --help is quick.
COMMANDS = {
    "resume": ("RUN [limits.KEY=value ...]", "Continue a stopped or killed run"),
    "check": ("DESIGN FILE.v", "Put one file through the full gate, then time it"),
    "init": ("FILE.v... --out DIR", "Write a design folder for your own RTL"),
    "optimize": ("DESIGN --out DIR", "Speed one design up; leaves DIR/best.v"),
    "query": ('RUN... "SQL"', "Ask DuckDB about runs or sweeps"),
    "report": ("RUN...", "Write report.html, or serve it live"),
    "evaluate": (
        "--genome FILE_OR_RUN...",
        "Score given harnesses on all of an experiment's tasks",
    ),
    "export": ("RUN", "Write a run's answer as instruction files and as a seed"),
    "plant": ("FILE.v... --out DIR", "Make root-cause tasks from your design and testbench"),
    "doctor": ("", "Say which tools and keys are there, and how to get the rest"),
}

_HELP = """\
Evolves the harness around an agent that does hardware work.

  evoharness +experiment=NAME [key=value ...]       Evolve harnesses
  evoharness -m +experiment=NAME seed=0,1,2 ...     The same, as a Hydra sweep

Experiments:
{experiments}

Commands (each has its own --help):
{commands}

Common settings (add --cfg job to see them all):
  agent=rewriter|claude|openai|command   rewriter, the default, needs no key and no money
  flow=builtin|orfs                      a placed estimate, or routed by OpenROAD
  search=archive|greedy|pass_set|sampling
  limits.trials= limits.minutes= limits.cpu_hours= limits.usd= limits.trial_minutes=
  seed= workers= calls= run_dir= cache_dir= executor=local|dask

Start with: evoharness +experiment=mac1500"""


def main() -> int:
    argv = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # `python -m` finds a user's own suite in the working folder, so the script must too.
    sys.path.append("")
    try:
        return _dispatch(argv)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (UsageError, OSError) as error:
        return complain(error)


def complain(error: Exception) -> int:
    print(f"evoharness: {error}", file=sys.stderr)
    return 2


def experiments() -> dict[str, str]:
    """Each bundled experiment with its description, the second line of its file."""
    files = (resources.files("evoharness.conf") / "experiment").iterdir()
    return {
        file.name.removesuffix(".yaml"): file.read_text("utf-8").splitlines()[1].lstrip("# ")
        for file in sorted(files, key=lambda file: file.name)
    }


def _dispatch(argv: list[str]) -> int:
    collect_rarely()
    # No array here is large enough for threads, which numpy and scipy would each start and spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if argv and argv[0] in COMMANDS:
        status: int = importlib.import_module(f"evoharness.cli.{argv[0]}").main(argv[1:])
        return status
    if not argv or {"-h", "--help"} & set(argv) or argv == ["help"]:
        print(_help())
    elif argv == ["--version"]:
        print(metadata.version("evoharness"))
    elif "=" not in argv[0] and not argv[0].startswith(("-", "~")):
        raise UsageError(
            f"There is no command {argv[0]!r}. The commands are {', '.join(COMMANDS)}; "
            "a run starts with +experiment=NAME."
        )
    else:
        importlib.import_module("evoharness.cli.launch").launch(argv)
    return 0


def _help() -> str:
    return _HELP.format(
        experiments="\n".join(f"  {name:<12} {text}" for name, text in experiments().items()),
        commands="\n".join(
            f"  {f'{name} {arguments}':<35} {text}" for name, (arguments, text) in COMMANDS.items()
        ),
    )
