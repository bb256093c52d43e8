"""Puts the sections together as one HTML file that needs no network."""

import base64
import hashlib
import json
import os
from collections.abc import Sequence
from functools import partial
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

import jinja2
from plotly.offline import get_plotlyjs

from evoharness.analysis.folders import find_runs
from evoharness.analysis.report import archive, privacy, progress, words
from evoharness.analysis.report.answer import answer, describe_guess, direction
from evoharness.analysis.report.comparison import comparison, measure_chart
from evoharness.analysis.report.designs import design_reports
from evoharness.analysis.report.destination import REPORT, claim_page
from evoharness.analysis.report.lineage import lineage
from evoharness.analysis.report.matrix import matrix_charts
from evoharness.analysis.report.source import Source
from evoharness.analysis.views import connect
from evoharness.errors import UsageError
from evoharness.runs.limits import describe_end
from evoharness.yaml_text import dump_yaml

_ASSETS = files("evoharness.analysis.report") / "templates"


def write_report(paths: Sequence[Path], out: Path | None = None) -> Path:
    """For several runs, write each one's report and return a page that compares them."""
    if out and out.suffix not in (".html", ".htm"):
        raise UsageError(f"{out} does not end in .html")
    runs = find_runs(paths)
    if len(runs) == 1:
        out = out or runs[0] / REPORT
        pages = {out: partial(run_page, runs[0])}
    else:
        out = out or Path(os.path.commonpath([Path(path).resolve() for path in paths]), REPORT)
        links = {run: quote(os.path.relpath(run / REPORT, out.resolve().parent)) for run in runs}
        pages = {run / REPORT: partial(run_page, run) for run in runs}
        pages[out] = partial(sweep_page, links)
    places = {file: claim_page(file) for file in pages}
    for file, page in pages.items():
        places[file].write({file.name: page()})
    return out


def run_page(folder: Path, version: str = "") -> str:
    """With a `version`, the page reloads itself when the server reports another."""
    with connect([folder]) as database:
        source = Source(database)
        designs = design_reports(source)
        return _render(
            "run.html",
            version,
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
            cells=archive.cells(source),
            grid_chart=archive.grid_chart(source),
            archive_charts=progress.archive_charts(source),
            harness_fronts=archive.harness_fronts(source),
            matrix_charts=matrix_charts(source),
            union_chart=progress.union_chart(source),
            lineage=lineage(source),
            success=source.rows("FROM success"),
            spending=source.rows("FROM spending"),
            failures=source.rows(
                "FROM failures" + (" WHERE level = 'attempt'" if source.optimizes else "")
            ),
        )


def sweep_page(links: dict[Path, str], version: str = "") -> str:
    """`links` has the address of each run's own page."""
    with connect(list(links), only_for="sweep") as database:
        source = Source(database)
        privacy.hide_in_sweep_labels(source)
        compared = comparison(source)
    root = Path(os.path.commonpath(list(links)))
    runs = {str(run): (run.relative_to(root), link) for run, link in links.items()}
    return _render("sweep.html", version, name=root.name, comparison=compared, links=runs)


def _render(template: str, version: str, **context: object) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("evoharness.analysis.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["end"] = describe_end
    environment.filters["as_yaml"] = partial(dump_yaml, allow_unicode=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals.update(
        words=words, direction=direction, describe_guess=describe_guess, measure_chart=measure_chart
    )
    environment.globals["parts"] = environment.get_template("parts.html").module
    scripts = [get_plotlyjs(), _ASSETS.joinpath("report.js").read_text("utf-8")]
    # The page's policy names these two scripts, so no other could run even if escaping failed.
    hashes = [base64.b64encode(hashlib.sha256(text.encode()).digest()).decode() for text in scripts]
    return environment.get_template(template).render(
        context, version=version, scripts=scripts, hashes=hashes
    )
