"""Puts the sections together as one HTML file that needs no network."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import jinja2
from plotly.offline import get_plotlyjs

from evoharness.analysis.folders import find_runs
from evoharness.analysis.report import privacy, progress, words
from evoharness.analysis.report.answer import answer, credit, describe_guess, direction
from evoharness.analysis.report.comparison import comparison, measure_chart
from evoharness.analysis.report.design.attempts import design_reports
from evoharness.analysis.report.destination import REPORT, claim_page
from evoharness.analysis.report.glossary import meanings
from evoharness.analysis.report.harness import archive, router
from evoharness.analysis.report.harness.lineage import lineage
from evoharness.analysis.report.harness.matrix import matrices
from evoharness.analysis.report.source import Source
from evoharness.analysis.views import connect
from evoharness.errors import UsageError
from evoharness.runs.limits import describe_end
from evoharness.runs.suite import text_id
from evoharness.yaml_text import dump_yaml

_ASSETS = files("evoharness.analysis.report") / "templates"


@dataclass(frozen=True)
class Served:
    """What the server knows, and a file cannot."""

    version: str
    """The page fetches itself again when the server reports another."""
    running: bool


def write_report(paths: Sequence[Path], out: Path | None = None) -> Path:
    """For several runs, write each one's report and return a page that compares them."""
    if out and out.suffix not in (".html", ".htm"):
        raise UsageError(f"{out} does not end in .html")
    runs = find_runs(paths)
    if len(runs) == 1:
        out = out or runs[0] / REPORT
        pages = {out: partial(run_page, runs[0], in_folder=out.resolve().parent == runs[0])}
    else:
        out = out or Path(os.path.commonpath([Path(path).resolve() for path in paths]), REPORT)
        links = {run: quote(os.path.relpath(run / REPORT, out.resolve().parent)) for run in runs}
        pages = {run / REPORT: partial(run_page, run, in_folder=True) for run in runs}
        pages[out] = partial(sweep_page, links)
    places = {file: claim_page(file) for file in pages}
    for file, page in pages.items():
        places[file].write({file.name: page()})
    return out


def run_page(folder: Path, served: Served | None = None, *, in_folder: bool = False) -> str:
    """Only a page `in_folder` links to the run's files: any other link would give a path away."""
    with connect([folder]) as database:
        source = Source(database)
        designs = design_reports(source)
        origins = [best.origin for design in designs.values() for best in design.bests]
        finders = [origin.genome_id for origin in origins if origin]
        return _render(
            "run.html",
            served,
            in_folder=in_folder,
            finders=finders,
            meanings=meanings(source.objectives, bool(designs)),
            answer_rule=router.describe_answer_rule(source),
            guess_rule=router.describe_guess_rule(source),
            source=source,
            run=source.run,
            name=folder.name,
            config=privacy.public_settings(json.loads(source.run["config"])),
            overrides=privacy.public_overrides(source.run["overrides"]),
            tools=privacy.public_prose(source.run["tools"]),
            answer=answer(source, designs.values()),
            most_points=progress.MOST_POINTS,
            designs=designs,
            objective_charts=progress.objective_charts(source),
            grid=archive.grid(source),
            archive_charts=progress.archive_charts(source),
            harness_fronts=archive.harness_fronts(source),
            matrices=matrices(source),
            union_chart=progress.union_chart(source),
            lineage=lineage(source, finders),
            success=source.rows("FROM success"),
            spending=source.rows("FROM spending"),
            failures=source.rows(
                "FROM failures" + (" WHERE level = 'attempt'" if source.optimizes else "")
            ),
        )


def sweep_page(links: dict[Path, str], served: Served | None = None) -> str:
    """`links` has the address of each run's own page."""
    with connect(list(links), only_for="sweep") as database:
        source = Source(database)
        privacy.hide_in_sweep_labels(source)
        compared = comparison(source)
    root = Path(os.path.commonpath(list(links)))
    runs = {str(run): (run.relative_to(root), link) for run, link in links.items()}
    return _render("sweep.html", served, name=root.name, comparison=compared, links=runs)


def _render(template: str, served: Served | None, **context: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evoharness.analysis.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["end"] = describe_end
    environment.filters["as_yaml"] = partial(dump_yaml, allow_unicode=True)
    environment.filters["anchor"] = lambda title: text_id(title)[:8]
    environment.filters["natural"] = partial(sorted, key=words.natural)
    environment.filters["public"] = privacy.public_prose
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        context,
        served=served,
        words=words,
        credit=credit,
        direction=direction,
        describe_guess=describe_guess,
        measure_chart=measure_chart,
    )
    environment.globals["parts"] = environment.get_template("parts.html").module
    scripts = [get_plotlyjs(), _ASSETS.joinpath("report.js").read_text("utf-8")]
    # The page's policy names these two scripts, so no other could run even if escaping failed.
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    return environment.get_template(template).render(scripts=scripts, hashes=hashes)
