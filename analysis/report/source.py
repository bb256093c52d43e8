"""What every section of a page reads from."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, get_args

import duckdb

from evoharness.analysis.report.words import natural
from evoharness.errors import UsageError
from evoharness.runs.history import History, read_history
from evoharness.runs.rows import OPTIMIZE
from evoharness.runs.suite import Split
from evoharness.suites.optimize.history import OptimizeHistory

Row = dict[str, Any]


@dataclass(frozen=True)
class Source:
    """The views. Over one run, it also has the small results that several sections need."""

    database: duckdb.DuckDBPyConnection

    def rows(self, sql: str, **parameters: object) -> list[Row]:
        result = self.database.execute(sql, parameters)
        names = [column[0] for column in result.description]
        return [dict(zip(names, row, strict=True)) for row in result.fetchall()]

    @cached_property
    def run(self) -> Row:
        [run] = self.rows(
            """SELECT
                *, config ->> '$.agent.name' AS agent, config ->> '$.flow.name' AS flow,
                (config ->> '$.search.alpha')::DOUBLE AS alpha,
                search = 'archive' AND (config ->> '$.search.confirmation')::BOOLEAN AS confirms
            FROM runs"""
        )
        return run

    @property
    def optimizes(self) -> bool:
        """Whether this is a run of `optimize`, in which each trial is one attempt."""
        return bool(self.run["experiment"] == OPTIMIZE)

    @cached_property
    def summary(self) -> Row:
        """`summary.json`, unless the run has yet to write it or has gone on since."""
        file = Path(self.run["folder"], "summary.json")
        try:
            summary: Row = json.loads(file.read_bytes()) if file.is_file() else {}
        except ValueError as error:
            raise UsageError(f"{file} is damaged: {error}") from None
        count = summary.get("attempts" if self.optimizes else "trials")
        return summary if count == self.run["trials"] else {}

    @cached_property
    def history(self) -> History:
        """This replays the whole journal, so it is only for what the views do not have."""
        kind = OptimizeHistory if self.optimizes else History
        return read_history(Path(self.run["folder"]), kind)

    @property
    def guess(self) -> Row:
        """The best guess with which the run ended, if any."""
        return self.summary.get("best_guess") or {}

    @cached_property
    def genes(self) -> dict[str, Row]:
        """The declaration of each, where the run's settings have it."""
        return dict((json.loads(self.run["config"]).get("genome") or {}).get("genes", {}))

    @cached_property
    def file_genes(self) -> list[str]:
        """Those whose value maps paths to the texts of files."""
        return [name for name, gene in self.genes.items() if gene and gene.get("kind") == "files"]

    @cached_property
    def tasks(self) -> list[Row]:
        """In the order in which a page lists them."""
        splits = get_args(Split)
        tasks = self.rows("FROM tasks")
        return sorted(tasks, key=lambda task: (splits.index(task["split"]), natural(task["id"])))

    @cached_property
    def objectives(self) -> dict[str, bool]:
        """Whether more of each is better, in rank order."""
        return {row["name"]: row["maximize"] for row in self.rows("FROM objectives ORDER BY rank")}

    @cached_property
    def decisions(self) -> list[Row]:
        return self.rows("FROM decisions ORDER BY line")

    @cached_property
    def promotions(self) -> list[Row]:
        return [d for d in self.decisions if d["verdict"] == "promoted"]

    @property
    def has_new_champion(self) -> bool:
        return bool(self.run["champion_id"] != self.run["seed_genome_id"])

    @cached_property
    def elites(self) -> list[Row]:
        """Best first, by the first objective."""
        first, maximize = next(iter(self.objectives.items()))
        order = "DESC" if maximize else "ASC"
        return self.rows(
            f"""FROM elites LEFT JOIN (
                SELECT genome_id, count(*) AS scored, count(*) FILTER (solved) AS solved
                FROM trials WHERE scored AND purpose <> 'held_out' GROUP BY genome_id
            ) USING (genome_id) ORDER BY estimates[$first].mean {order}, genome_id""",
            first=first,
        )

    @cached_property
    def routes(self) -> dict[str, list[str]]:
        """The tasks that go to each of the router's harnesses; empty unless it is the answer."""
        latest = self.rows(
            "SELECT members, choices FROM journal WHERE kind = 'router' ORDER BY line DESC LIMIT 1"
        )
        if not latest or len(latest[0]["members"]) < 2:
            return {}
        choices, tasks = latest[0]["choices"], [task["id"] for task in self.tasks]
        return {name: [t for t in tasks if choices[t] == name] for name in latest[0]["members"]}

    @property
    def answer_ids(self) -> list[str]:
        """The harnesses of the policy in force."""
        return list(self.routes) or [self.run["champion_id"]]

    @cached_property
    def scores(self) -> dict[tuple[str, str, str], Row]:
        """By split, policy and objective."""
        return {(r["split"], r["policy"], r["objective"]): r for r in self.rows("FROM scores")}

    @cached_property
    def union(self) -> list[Row]:
        """Over time, on the search tasks."""
        return self.rows("FROM union_coverage WHERE split = 'search' ORDER BY trial")

    @cached_property
    def roles(self) -> dict[str, list[str]]:
        """The parts that some harnesses play, beginning with those of the answer."""
        playing = {
            "in router": self.routes,
            "champion": [self.run["champion_id"]] * self.has_new_champion,
            "seed": [self.run["seed_genome_id"]],
            "best guess": self.guess.get("members", ()),
        }
        roles: dict[str, list[str]] = {}
        for role, names in playing.items():
            for name in names:
                roles.setdefault(name, []).append(role)
        return roles

    def label(self, genome_id: str) -> str:
        roles = ", ".join(self.roles.get(genome_id, ()))
        return f"{genome_id[:6]} ({roles})" if roles else genome_id[:6]
