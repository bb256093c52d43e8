"""A design's certificate lies beside its file: `X.v` has `X.certificate.json`."""

from pathlib import Path

from evoharness.eda_flow.design import read_source
from evoharness.eda_flow.judge import Judged
from evoharness.files import write_whole


def certificate_path(file: Path) -> Path:
    return file.with_suffix(".certificate.json")


def read_certificate(file: Path) -> str:
    """Empty if the design in `file` has none."""
    path = certificate_path(file)
    return read_source(path) if path.is_file() else ""


def write_certified(file: Path, judged: Judged) -> None:
    """The old certificate goes first, so that a kill never leaves it beside another design."""
    written = (read_source(file), read_certificate(file)) if file.is_file() else None
    if written == (judged.source, judged.certificate):
        return
    certificate_path(file).unlink(missing_ok=True)
    write_whole(file, judged.source)
    if judged.certificate:
        write_whole(certificate_path(file), judged.certificate)
