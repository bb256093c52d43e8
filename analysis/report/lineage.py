"""Where each harness came from, and what became of it."""

import json
from dataclasses import dataclass

from evoharness.analysis.report import palette
from evoharness.analysis.report.changes import Piece, changes
from evoharness.analysis.report.figures import Figure, axis, figure, guide, line, plain, points
from evoharness.analysis.report.privacy import public_prose
from evoharness.analysis.report.source import Row, Source
from evoharness.runs.suite import Genome

MOST_GENOMES = 1000
_LOOKS = {
    "no verdict": (palette.FAINT, 6),
    "rejected": (palette.RED, 8),
    "undecided": (palette.AMBER, 8),
    "promoted": (palette.GREEN, 12),
    "seed": (palette.INK, 12),
}


@dataclass(frozen=True)
class Lineage:
    total: int
    entries: list[Row]
    """Rows of the `lineage` query with `changes` as pieces, those that matter most first."""
    chart: Figure | None
    champion: Genome
    since_seed: dict[str, list[Piece]]


def lineage(source: Source) -> Lineage:
    family = source.rows("SELECT id, parents, trial FROM genomes ORDER BY trial, len(parents)")
    parents = {row["id"]: row["parents"] for row in family}
    if not parents:
        return Lineage(0, [], None, {}, {})
    seed, champion = source.run["seed_genome_id"], source.run["champion_id"]
    descent = [champion]
    while parents[descent[-1]]:
        descent.append(parents[descent[-1]][0])
    ranked = [
        champion,
        *source.roles,
        *(d["challenger"] for d in reversed(source.promotions) if d["subject"] == "genome"),
        *(elite["genome_id"] for elite in source.elites),
        *(d["challenger"] for d in reversed(source.decisions) if d["subject"] == "genome"),
        *descent,
        *reversed(parents),
    ]
    shown = list(dict.fromkeys(ranked))[:MOST_GENOMES]
    wanted = shown + [parent for name in shown for parent in parents[name]]
    genomes = {
        row["id"]: public_prose(json.loads(row["genome"]))
        for row in source.rows("SELECT id, genome FROM genomes WHERE id IN $ids", ids=wanted)
    }
    found = source.rows("SELECT * EXCLUDE changes FROM lineage WHERE id IN $ids", ids=shown)
    entries = {row["id"]: row for row in found}
    for name, entry in entries.items():
        entry["rationale"] = public_prose(entry["rationale"])
        entry["changes"] = changes(genomes[(parents[name] or [name])[0]], genomes[name])
    return Lineage(
        len(parents),
        [entries[name] for name in shown],
        _chart(source, entries, _generations(parents), descent) if len(shown) > 1 else None,
        genomes[champion],
        changes(genomes[seed], genomes[champion]),
    )


def _generations(parents: dict[str, list[str]]) -> dict[str, int]:
    """`parents` is in order of birth."""
    depths: dict[str, int] = {}
    for name, own in parents.items():
        depths[name] = max((depths.get(parent, 0) + 1 for parent in own), default=0)
    return depths


def _chart(
    source: Source, entries: dict[str, Row], generations: dict[str, int], descent: list[str]
) -> Figure:
    def places(names: list[str]) -> tuple[list[int | None], list[int | None]]:
        """A genome that is not shown breaks the line."""
        return (
            [entries[name]["trial"] if name in entries else None for name in names],
            [generations[name] if name in entries else None for name in names],
        )

    def kind(entry: Row) -> str:
        return entry["verdict"] or ("no verdict" if entry["id"] != descent[-1] else "seed")

    edges = [
        end for name, e in entries.items() for parent in e["parents"] for end in (parent, name, "")
    ]
    traces = [
        guide(*places(edges), palette.GRID),
        line("the champion's descent", *places(descent), palette.GREEN) | {"hoverinfo": "skip"},
    ]
    for verdict, (colour, size) in _LOOKS.items():
        if names := [name for name, entry in entries.items() if kind(entry) == verdict]:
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
