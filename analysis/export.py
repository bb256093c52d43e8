"""Writes a run's answer as folders that an agent or another run can take, and reads them."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from evoharness.agents.backends.settings import INSTRUCTION_FILES
from evoharness.analysis.instructions import instructions
from evoharness.analysis.routing import describe_rule
from evoharness.declared import parse
from evoharness.errors import UsageError
from evoharness.files import Outputs
from evoharness.runs.history import History
from evoharness.runs.journal import JOURNAL
from evoharness.runs.suite import Genome
from evoharness.search.genome.harness_files import is_code
from evoharness.search.policy import Harnesses
from evoharness.search.summary import Summary, load
from evoharness.settings.config import read_mapping
from evoharness.suites.optimize.migration import migrate
from evoharness.yaml_text import dump_yaml

GENOME, RULE, MEMBERS = "genome.yaml", "router.json", "members"
_ROUTE = '''\
"""Prints the folder of the harness for a task: python route.py FEATURE=VALUE ..."""

import sys
from pathlib import Path

from evoharness.analysis.export import read_harnesses

HERE = Path(__file__).resolve().parent


def route(features):
    """A feature that is left out counts as average."""
    harnesses = read_harnesses(HERE)
    if unknown := features.keys() - harnesses.rule.knots.keys() - set(OTHER_FEATURES):
        raise ValueError(f"no task of the run had the feature {min(unknown)}")
    return HERE / "members" / harnesses.choose(features)


OTHER_FEATURES = %s

if __name__ == "__main__":
    try:
        pairs = (word.partition("=") for word in sys.argv[1:])
        print(route({name: float(value) for name, _, value in pairs}))
    except ValueError as error:
        sys.exit(f"{error}\\n{__doc__}")
'''


@dataclass(frozen=True)
class Exported:
    what: str
    """In a sentence or two."""
    paths: list[Path]


def export(run: Path, out: Path, genome_id: str | None = None, *, guess: bool = False) -> Exported:
    """Write the answer; or the best guess, or the genome whose id starts with `genome_id`."""
    migrate(run)
    summary = load(run)
    history = summary.history
    harnesses, what = _named(history, genome_id) if genome_id else _policy(summary, guess=guess)
    declared = history.run["config"]["genome"]["genes"]
    taken = Counter(harnesses.choose(task["features"]) for task in history.run.get("tasks", ()))
    busiest = max(harnesses.genomes, key=taken.__getitem__)
    texts = _folder(harnesses.genomes[busiest], declared)
    if rule := harnesses.rule:
        what += f" The files at the top are those of {busiest}, which takes the most tasks."
        for name, genome in harnesses.genomes.items():
            texts |= {f"{MEMBERS}/{name}/{p}": t for p, t in _folder(genome, declared).items()}
        features = {name for task in history.run["tasks"] for name in task["features"]}
        texts["route.py"] = _ROUTE % ascii(sorted(features - rule.knots.keys()))
        texts[RULE] = json.dumps(asdict(rule)) + "\n"
        texts["README.md"] = _readme(what, describe_rule(rule, history.run["tasks"]))
    outputs = Outputs(out, "export")
    outputs.write(texts)
    for stale in set(outputs.written()) - texts.keys():
        outputs.remove(stale)
    for name, text in texts.items():
        if is_code(name, text) and text.startswith("#!"):
            (out / name).chmod(0o755)
    return Exported(what, [out / name for name in texts])


def read_harnesses(path: Path, key: str = "") -> Harnesses:
    """A run's answer, what `export` wrote, or a file of genes. `key` is what errors call it."""
    if path.is_dir() and not (path / GENOME).exists():
        migrate(path)
        if not (path / JOURNAL).exists():
            raise UsageError(f"{key} {path} is neither a run nor what `export` wrote.".strip())
        return load(path).harnesses()
    if not (path / RULE).exists():
        return Harnesses(
            genomes={"given": read_mapping(path / GENOME if path.is_dir() else path, key)}
        )
    rule = read_mapping(path / RULE, key)
    genomes = {n: read_mapping(path / MEMBERS / n / GENOME, key) for n in rule.get("members", ())}
    return parse(Harnesses, {"genomes": genomes, "rule": rule}, origin=str(path / RULE))


def _named(history: History, wanted: str) -> tuple[Harnesses, str]:
    matches = {n: row["genome"] for n, row in history.genomes.items() if n.startswith(wanted)}
    if len(matches) != 1:
        raise UsageError(
            f"{len(matches)} genomes of the run match {wanted!r}. The champion is "
            f"{history.champion_id}, and the elites are: {', '.join(history.elite_ids) or 'none'}."
        )
    return Harnesses(genomes=matches), f"This is harness {min(matches)}."


def _policy(summary: Summary, *, guess: bool) -> tuple[Harnesses, str]:
    if guess and not summary.best_guess:
        raise UsageError("The run has no best guess: nothing is expected to beat its answer.")
    harnesses = summary.harnesses(confirmed=not guess)
    names = list(harnesses.genomes)
    who = f"a router among {len(names)} harnesses" if harnesses.rule else f"harness {names[0]}"
    if guess:
        return harnesses, f"This is the run's best guess, which is NOT confirmed: {who}."
    if names != [summary.history.run["seed_genome_id"]]:
        search = summary.history.config["search"]
        confirms = search["name"] == "archive" and search["confirmation"]
        untested = "" if confirms else ", which is NOT confirmed"
        return harnesses, f"This is the run's answer{untested}: {who}."
    other = " For its best guess, add --best-guess." * bool(summary.best_guess)
    return harnesses, f"This is the seed harness: the run confirmed nothing better.{other}"


def _folder(genome: Genome, declared: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    folders = (value for name, value in genome.items() if declared[name]["kind"] == "files")
    own = {path: text for folder in folders for path, text in folder.items()}
    standing = dict.fromkeys(INSTRUCTION_FILES, instructions(genome, declared))
    return own | standing | {GENOME: dump_yaml(genome)}


def _readme(what: str, rule: list[str]) -> str:
    paragraphs = (
        "# A routed harness",
        f"{what} Each has a folder under `{MEMBERS}/`.",
        "## The rule",
        "\n".join(f"- {sentence}" for sentence in rule),
        f"`{RULE}` is the exact rule: a kernel regression on a task's features. With evoharness "
        "installed, `python route.py FEATURE=VALUE ...` prints the folder for any task. "
        "`evoharness evaluate --genome` and `evoharness optimize --run` take this whole folder.",
    )
    return "\n\n".join(paragraphs) + "\n"
