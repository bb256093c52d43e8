"""`doctor`: what is installed, what is missing, and the command that gets it."""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib import metadata

from evoharness.agents.backends.harness.sandbox import sandbox_fault
from evoharness.cli.arguments import Parser
from evoharness.cli.config import compose
from evoharness.eda_flow.nangate45 import liberty_path
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError
from evoharness.suites.setup import Setup


def main(argv: list[str]) -> int:
    parser = Parser("doctor", "Exits 2 if something that the default run needs is missing.")
    parser.add_overrides("signoff.flow.root=DIR")
    setup = Setup(compose(parser.parse_args(argv).overrides))
    orfs = setup.flow if setup.config.flow["name"] == "orfs" else setup.signoff_flow
    print(f"evoharness {metadata.version('evoharness')}, Python {sys.version.split()[0]}")
    print(f"Cache: {setup.cache.folder}\n\nNeeded for the timing experiments:")
    needed = [_show(name, partial(_tool, name)) for name in ("yosys", "iverilog", "opensta", "cc")]
    needed.append(_show("Nangate45", lambda: str(liberty_path())))
    print("\nOptional:")
    _show("placer (else, synthesis estimates)", partial(_tool, "coloquinte"))
    _show("flow=orfs", lambda: orfs.prepare()["orfs"])
    _show("agent=claude", _key)
    _show("agent=openai", partial(_tool, "openai"))
    _show("agent=command, and hooks", _sandbox)
    _show("executor=dask", partial(_tool, "distributed"))
    _show("CVDP problems", partial(_tool, "cocotb"))
    return 0 if all(needed) else 2


def _show(name: str, look: Callable[[], str]) -> bool:
    try:
        print(f"  ok       {name}: {look()}")
    except UsageError as error:
        print(f"  missing  {name}: {error}")
        return False
    return True


def _tool(name: str) -> str:
    return require_tools(name)[name]


def _sandbox() -> str:
    if fault := sandbox_fault():
        raise UsageError(fault)
    return "bubblewrap starts"


def _key() -> str:
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        if os.environ.get(name):
            return f"{name} is set; it is tried only when a run uses it"
    raise UsageError("There is no key. Set one with: export ANTHROPIC_API_KEY=...")
