"""Writes a design's file with its certificate beside it."""

from pathlib import Path

from evoharness.eda_flow.design import certificate_beside, certificate_path, read_source
from evoharness.eda_flow.judge import Judged
from evoharness.files import write_whole


def write_certified(file: Path, judged: Judged) -> None:
    """The old certificate goes first, so that a kill never leaves it beside another design."""
    written = (read_source(file), certificate_beside(file)) if file.is_file() else None
    if written == (judged.source, judged.certificate):
        return
    certificate_path(file).unlink(missing_ok=True)
    write_whole(file, judged.source)
    if judged.certificate:
        write_whole(certificate_path(file), judged.certificate)
