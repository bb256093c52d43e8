"""Writes a design's file with its certificate beside it."""

from pathlib import Path

from evoharness.eda_flow.design import certificate_beside, certificate_path, read_source
from evoharness.eda_flow.judge import Judged
from evoharness.files import Outputs


def write_certified(outputs: Outputs, name: str, judged: Judged) -> None:
    """The old certificate goes first, so that a kill never leaves it beside another design."""
    file, certificate = outputs.folder / name, certificate_name(name)
    written = (read_source(file), certificate_beside(file)) if file.is_file() else None
    if written == (judged.source, judged.certificate):
        return
    outputs.check([name, certificate])
    outputs.remove(certificate)
    outputs.write({name: judged.source})
    if judged.certificate:
        outputs.write({certificate: judged.certificate})


def certificate_name(name: str) -> str:
    return certificate_path(Path(name)).as_posix()
