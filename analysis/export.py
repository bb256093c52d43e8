"""Writes a genome of any suite as instruction files, and as YAML that can seed another run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from evoharness.agents.backends.settings import INSTRUCTION_FILES
from evoharness.errors import UsageError
from evoharness.files import Outputs
from evoharness.runs.suite import Genome
from evoharness.search.summary import load
from evoharness.suites.optimize.migration import migrate
from evoharness.yaml_text import dump_yaml


def export(run: Path, out: Path, genome_id: str | None = None) -> list[Path]:
    """Write the champion, or the genome whose id starts with `genome_id`."""
    migrate(run)
    history = load(run).history
    wanted = genome_id or history.champion_id
    matches = [row for name, row in history.genomes.items() if name.startswith(wanted)]
    if len(matches) != 1:
        raise UsageError(
            f"{len(matches)} genomes of {run} match {wanted!r}. The champion is "
            f"{history.champion_id}, and the elites are: {', '.join(history.elite_ids) or 'none'}."
        )
    genome = matches[0]["genome"]
    markdown = _instructions(genome, history.run["config"]["genome"]["genes"])
    texts = dict.fromkeys(INSTRUCTION_FILES, markdown) | {"genome.yaml": dump_yaml(genome)}
    Outputs(out, "export").write(texts)
    return [out / name for name in texts]


def _instructions(genome: Genome, declared: Mapping[str, Mapping[str, Any]]) -> str:
    sections, settings = [], []
    for name, value in genome.items():
        kind, title = declared[name]["kind"], f"## {name.replace('_', ' ').capitalize()}\n"
        if kind not in ("text", "texts", "mapping"):
            meaning = declared[name].get("description", "")
            settings.append(f"- `{name}: {json.dumps(value)}` {meaning}".strip())
        elif value and kind == "text":
            sections.append(value if name == "prompt" else f"{title}\n{value}")
        elif value:
            items = value if kind == "texts" else (f"{key}: {text}" for key, text in value.items())
            sections.append("\n- ".join((title, *items)))
    if settings:
        note = "This harness was measured with these settings. Follow them where you can."
        sections.append("\n".join(("## Settings", "", note, "", *settings)))
    return "\n\n".join(sections) + "\n"
