"""Writes what a run came to, and says it in a few lines."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evoharness.agents.backends.account import Account
from evoharness.cli.config import Config
from evoharness.cli.models import dollars_spent
from evoharness.cli.stopping import command, short
from evoharness.cli.suites import TIMING
from evoharness.cli.wording import describe_gain
from evoharness.files import write_whole
from evoharness.search.genome.space import diff
from evoharness.search.summary import Summary

if TYPE_CHECKING:
    from evoharness.suites.timing.suite import TimingSuite

OUTPUTS = ("summary.json", "report.html", "run.duckdb", "designs", "signoff")


def finish(config: Config, folder: Path, suite: Any, summary: Summary, account: Account) -> None:
    from evoharness.analysis.report.page import write_report
    from evoharness.analysis.scores import split_scores

    fields = summary.as_json() | split_scores(folder)
    fields["cost_usd"] = dollars_spent(account, fields["cost_usd"])
    print(
        f"\nEnded by limits.{fields['ended_by']}: {fields['trials']:,} trials of "
        f"{fields['genomes']:,} harnesses, {fields['elites']} elites, "
        f"{fields['promotions']} promotions, {fields['spent_cpu_s']:,.0f} CPU-s, "
        f"${fields['cost_usd']:.2f}"
    )
    if fields["unscored_trials"]:
        print(f"{fields['unscored_trials']} trials hit an error and were not scored.")
    if left_out := getattr(suite, "left_out", None):
        fields["left_out"] = left_out
    if config.suite["_target_"] == TIMING:
        fields |= _designs(config, folder, suite)
    _print_harnesses(summary, fields)
    write_whole(folder / "summary.json", json.dumps(fields, indent=2) + "\n")
    print(f"Report: {short(write_report([folder]))}")
    print(f"Ask it: {command('query', short(folder), 'SELECT * FROM decisions')}")


def _designs(config: Config, folder: Path, suite: TimingSuite) -> dict[str, Any]:
    from evoharness.cli.signoff import sign_off
    from evoharness.suites.timing.best import fastest, fastest_sources, write_design

    sources = fastest_sources(folder, max(1, config.signoff.designs))
    best: dict[str, Any] = {}
    signed: dict[str, Any] = {}
    for name, judge in suite.judges.items():
        starts = [judged for (design, _), judged in suite.starts.items() if design == name]
        after = fastest([*starts, *map(judge.check, sources[name][:1])])
        best[name] = write_design(folder / "designs" / name, starts[0], after)
        best[name]["path"] = f"designs/{name}/best.v"
        print(f"{name}: {describe_gain(starts[0], after)}\n  {short(folder / best[name]['path'])}")
    for name, judge in suite.judges.items() if config.signoff.designs else ():
        signed[name] = sign_off(config, judge, sources[name], folder / "signoff" / name)
    return {"best_designs": best} | ({"signoff": signed} if signed else {})


def _print_harnesses(summary: Summary, fields: dict[str, Any]) -> None:
    print(f"Champion: {fields['champion_id']}\n  {fields['reason']}")
    seed = summary.genome(summary.history.run["seed_genome_id"])
    for gene, (old, new) in diff(seed, summary.champion).items():
        print(f"  {gene}: {json.dumps(old):.100} -> {json.dumps(new):.160}")
    members = fields["router"]["members"] if fields["router"] else []
    if len(members) > 1:
        print(f"Router: confirmed, among {', '.join(members)}")
    titles = {"results": "Tasks", "validation": "Validation tasks", "held_out": "Held-out tasks"}
    for key, title in titles.items():
        if results := fields[key]:
            names = ("seed", "champion", "routed", "union")
            solved = ", ".join(f"{name} {results[name]['tasks_solved']}" for name in names)
            print(f"{title} solved at least once, of {results['tasks']}: {solved}")
