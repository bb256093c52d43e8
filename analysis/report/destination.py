"""Where a page goes. It is apart from `page.py` so that a run can ask without loading Plotly."""

from pathlib import Path

from evoharness.files import Outputs

REPORT = "report.html"
_GENERATOR = b'<meta name="generator" content="evoharness">'


def claim_page(file: Path) -> Outputs:
    """Raises `NotOurs` if `file` is in the way. Release 0.2.0 left no record of its pages."""
    outputs = Outputs(file.parent, "report")
    if file.is_file() and not outputs.wrote(file.name) and _GENERATOR in file.read_bytes():
        outputs.adopt(file.name, keep_copy=True)
    outputs.check([file.name])
    return outputs
