"""What every section of a page reads from."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import duckdb

from evoharness.errors import UsageError
from evoharness.runs.rows import OPTIMIZE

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
        """The tasks that go to each harness; empty when all go to the champion."""
        rows = self.rows(
            """SELECT genome_id, list(task_id ORDER BY task_id) AS tasks FROM policies
            WHERE policy = 'routed' GROUP BY genome_id ORDER BY count(*) DESC, genome_id"""
        )
        routes = {row["genome_id"]: row["tasks"] for row in rows}
        return {} if list(routes) == [self.run["champion_id"]] else routes

    @cached_property
    def scores(self) -> dict[tuple[str, str, str], Row]:
        """By split, policy and objective."""
        return {(r["split"], r["policy"], r["objective"]): r for r in self.rows("FROM scores")}

    @cached_property
    def union(self) -> list[Row]:
        """Over time, on the search tasks."""
        return self.rows("FROM union_coverage WHERE split = 'search' ORDER BY trial")

    @cached_property
    def roles(self) -> dict[str, str]:
        """A word for each harness that has a part to play."""
        roles = dict.fromkeys(self.routes, "routed")
        return roles | {self.run["seed_genome_id"]: "seed", self.run["champion_id"]: "champion"}

    def label(self, genome_id: str) -> str:
        return f"{self.roles.get(genome_id, '')} {genome_id[:6]}".lstrip()
