"""Where each harness came from, and what became of it."""

import json
from collections.abc import Collection
from dataclasses import dataclass, field

from evoharness.analysis.report import palette
from evoharness.analysis.report.figures import Figure, axis, figure, guide, line, plain, points
from evoharness.analysis.report.harness.changes import Piece, changes
from evoharness.analysis.report.privacy import public_prose
from evoharness.analysis.report.source import Row, Source

MOST_GENOMES = 1000
_LOOKS = {
    "no verdict": (palette.FAINT, 6),
    "rejected": (palette.RED, 8),
    "undecided": (palette.BLUE, 8),
    "promoted": (palette.GREEN, 12),
    "in router": (palette.AMBER, 12),
    "seed": (palette.INK, 12),
}


@dataclass(frozen=True)
class Ancestry:
    line: list[str]
    """By first parents, from the oldest to the harness itself. Their changes add up to it."""
    others: list[str]
    """The ancestors that crossovers brought in, oldest first."""


@dataclass(frozen=True)
class Lineage:
    total: int = 0
    entries: dict[str, Row] = field(default_factory=dict)
    """Rows of the `lineage` query, those that matter most first. Each has `changes` as pieces,
    a `group`, and unless that is `other`, its whole `genome`."""
    chart: Figure | None = None
    ancestries: dict[str, Ancestry] = field(default_factory=dict)
    """Of the answer's harnesses, and of the champion."""
    since_seed: dict[str, dict[str, list[Piece]]] = field(default_factory=dict)
    """For each harness that has a role."""


def lineage(source: Source, finders: Collection[str]) -> Lineage:
    """`finders` made the best designs."""
    family = source.rows("SELECT id, parents, trial FROM genomes ORDER BY trial, len(parents)")
    parents = {row["id"]: row["parents"] for row in family}
    if not parents:
        return Lineage()
    seed, leaders = source.run["seed_genome_id"], (*source.answer_ids, source.run["champion_id"])
    ancestries = {name: _ancestry(parents, name) for name in leaders if name != seed}
    groups = _groups(source, finders, ancestries.values(), parents)
    shown = [name for name in groups if name in parents][:MOST_GENOMES]
    wanted = shown + [parent for name in shown for parent in parents[name]]
    genomes = {
        row["id"]: json.loads(row["genome"])
        for row in source.rows("SELECT id, genome FROM genomes WHERE id IN $ids", ids=wanted)
    }

    def since(older: str, name: str) -> dict[str, list[Piece]]:
        return changes(genomes[older], genomes[name], source.file_genes)

    found = source.rows("SELECT * EXCLUDE changes FROM lineage WHERE id IN $ids", ids=shown)
    rows = {row["id"]: row for row in found}
    entries = {name: rows[name] for name in shown}
    for name, entry in entries.items():
        entry["rationale"] = public_prose(entry["rationale"])
        entry["changes"] = since((parents[name] or [seed])[0], name)
        entry["group"] = groups[name]
        entry["genome"] = None if groups[name] == "other" else public_prose(genomes[name])
    lines = [ancestries[name].line for name in source.answer_ids if name in ancestries]
    return Lineage(
        len(parents),
        entries,
        _chart(source, entries, _generations(parents), lines) if len(shown) > 1 else None,
        ancestries,
        {name: since(seed, name) for name in source.roles if name in entries},
    )


def _groups(
    source: Source,
    finders: Collection[str],
    ancestries: Collection[Ancestry],
    born: Collection[str],
) -> dict[str, str]:
    """The group of each harness, those that matter most first."""
    tested = [d for d in reversed(source.decisions) if d["subject"] == "genome"]
    ranked = [
        ("leading", [*source.roles, *finders]),
        ("elite", [elite["genome_id"] for elite in source.elites]),
        ("former", [d["challenger"] for d in tested if d["verdict"] == "promoted"]),
        ("other", [name for ancestry in ancestries for name in reversed(ancestry.line)]),
        ("other", [decision["challenger"] for decision in tested]),
        ("other", [name for ancestry in ancestries for name in ancestry.others]),
        ("other", list(born)[::-1]),
    ]
    groups: dict[str, str] = {}
    for group, names in ranked:
        for name in names:
            groups.setdefault(name, group)
    return groups


def _ancestry(parents: dict[str, list[str]], name: str) -> Ancestry:
    """`parents` is in order of birth."""
    direct = [name]
    while parents[direct[-1]]:
        direct.append(parents[direct[-1]][0])
    related, waiting = {name}, [name]
    while waiting:
        new = set(parents[waiting.pop()]) - related
        related |= new
        waiting += new
    others = related.difference(direct)
    return Ancestry(direct[::-1], [other for other in parents if other in others])


def _generations(parents: dict[str, list[str]]) -> dict[str, int]:
    """`parents` is in order of birth."""
    depths: dict[str, int] = {}
    for name, own in parents.items():
        depths[name] = max((depths.get(parent, 0) + 1 for parent in own), default=0)
    return depths


def _chart(
    source: Source, entries: dict[str, Row], generations: dict[str, int], lines: list[list[str]]
) -> Figure:
    def places(names: list[str]) -> tuple[list[int | None], list[int | None]]:
        """A genome that is not shown breaks the line."""
        return (
            [entries[name]["trial"] if name in entries else None for name in names],
            [generations[name] if name in entries else None for name in names],
        )

    def kind(name: str) -> str:
        if name in source.routes:
            return "in router"
        unjudged = "seed" if name == source.run["seed_genome_id"] else "no verdict"
        return entries[name]["verdict"] or unjudged

    edges = [
        end for name, e in entries.items() for parent in e["parents"] for end in (parent, name, "")
    ]
    traces = [guide(*places(edges), palette.GRID)]
    if descent := [name for names in lines for name in (*names, "")]:
        traces.append(
            line("the answer's descent", *places(descent), palette.GREEN) | {"hoverinfo": "skip"}
        )
    for verdict, (colour, size) in _LOOKS.items():
        if names := [name for name in entries if kind(name) == verdict]:
            notes = [plain(f"{source.label(n)}: {entries[n]['emitter']}") for n in names]
            traces.append(
                points(
                    verdict,
                    *places(names),
                    marker={"color": colour, "size": size},
                    customdata=[f"genome-{name}" for name in names],
                    hovertext=notes,
                )
            )
    y = axis("generation", dtick=max(generations.values()) // 8 + 1)
    return figure(traces, axis("trial at which it was proposed"), y, 320)
