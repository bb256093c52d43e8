"""Writes a design folder, once the gate has accepted the user's RTL as its own baseline."""

import os
import re
from collections.abc import Mapping, Sequence
from hashlib import sha256
from pathlib import Path

from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import ORIGIN, Design, Origin, Parameters, load_design
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.sources.files import gather, read_bytes, read_text
from evoharness.eda_flow.frontend.sources.joined import join
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.gate.simulation.user_stimulus import record_testbench
from evoharness.eda_flow.intake.controls import find_contract
from evoharness.eda_flow.intake.timed import other_clock, with_timing
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.technology.technology import Technology
from evoharness.errors import UsageError
from evoharness.yaml_text import dump_yaml

_BASELINE, _STIMULUS, _CONTRACT = "baseline.v", "stimulus.csv", "design.yaml"
_SDC = "design.sdc"


def init_design(
    files: Sequence[Path],
    out: Path,
    cache: Cache,
    *,
    top: str | None = None,
    latency: int = 0,
    may_be_late: Sequence[str] = (),
    include_dirs: Sequence[Path] = (),
    defines: Mapping[str, str] | None = None,
    parameters: Parameters | None = None,
    clock: str | None = None,
    reset: str | None = None,
    testbench: Path | None = None,
    liberty: Sequence[Path] = (),
    dont_use: Sequence[str] = (),
    sdc: Path | None = None,
    default_technology: Technology | None = None,
) -> Design:
    """`testbench` is Verilog, or a CSV table of inputs. A `UsageError` leaves nothing written."""
    for name in (_CONTRACT, _BASELINE, ORIGIN, *[_STIMULUS] * bool(testbench), *[_SDC] * bool(sdc)):
        if (out / name).exists():
            raise UsageError(f"{out / name} exists already. Give --out a new folder.")
    constraints = read_text(sdc) if sdc else ""
    if sdc and not constraints:
        raise UsageError(f"{sdc} is empty.")
    origin = _origin(files, include_dirs, defines or {}, parameters or {})
    contents = {}

    def read_and_keep(file: Path) -> bytes | None:
        if (data := read_bytes(file)) is not None:
            contents[str(file)] = data.decode("latin-1")
        return data

    top, source = join(origin, top, read_and_keep)
    digest = sha256(source.text.encode()).hexdigest()
    origin = origin.model_copy(update={"contents": contents, "baseline_sha256": digest})
    try:
        fields = {"name": top, "top": top, "baseline": source.text, "parameters": parameters or {}}
        design = find_contract(fields, latency, clock, reset, cache)
        if sdc and not clock and (clock := other_clock(design, constraints, cache)):
            design = find_contract(fields, latency, clock, reset, cache)
        design = design.model_copy(update={"may_be_late": tuple(may_be_late)})
        if testbench:
            if testbench.suffix.lower() == ".csv":
                if not (table := read_text(testbench)):
                    raise UsageError(f"{testbench} is empty.")
            else:
                folders = [testbench.parent, *include_dirs, *(file.parent for file in files)]
                bench = gather(_origin([testbench], folders, defines or {}, {}))
                text = bench.without(source.units()).text
                ports = elaborate_baseline(design, cache).own_ports
                # It runs once, here, so that the folder needs none of the files that it reads.
                table = record_testbench(design, ports, text, _files_named(text, testbench.parent))
            design = design.model_copy(update={"stimulus": table})
        verdict = check_source(design, design.baseline, cache)
        if not verdict.accepted:
            raise Refusal(verdict.stage, verdict.reason)
    except (Refusal, UsageError) as error:
        message = str(error)
        in_testbench = message.startswith("Cannot run the testbench")
        raise UsageError(message if in_testbench else source.locate(message)) from error
    design = with_timing(design, liberty, dont_use, constraints, default_technology, cache)
    texts = {
        _BASELINE: design.baseline,
        _STIMULUS: design.stimulus,
        _SDC: design.sdc,
        ORIGIN: origin.model_dump_json(indent=1),
        _CONTRACT: _yaml(design),
    }
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            if text:
                with (out / name).open("x", encoding="utf-8") as file:
                    file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return load_design(out)


def _origin(
    files: Sequence[Path], folders: Sequence[Path], defines: Mapping[str, str], values: Parameters
) -> Origin:
    def named(path: Path) -> str:
        """Links are followed, since a patch is for the file itself."""
        return os.path.relpath(path.resolve())

    return Origin(
        files=tuple(dict.fromkeys(map(named, files))),
        include_dirs=tuple(map(named, folders)),
        defines=dict(defines),
        parameters=dict(values),
    )


def _files_named(text: str, folder: Path) -> dict[str, bytes]:
    named = [folder / name for name in re.findall(r'"(?:\./)?([\w.-]+)"', text)]
    return {path.name: path.read_bytes() for path in named if path.is_file()}


def _yaml(design: Design) -> str:
    def entry(key: str, value: object, *comments: str) -> str:
        flat = isinstance(value, dict) and not any(isinstance(v, dict) for v in value.values())
        flat |= isinstance(value, list)
        text = dump_yaml({key: value}, default_flow_style=flat and None)
        return "".join(f"# {comment}\n" for comment in comments) + text

    stimulus = "Inputs for a block that random ones never wake: a CSV table, a row for each cycle."
    entries = [
        entry("top", design.top, "The module to speed up. Its name, ports and parameters stay."),
        entry("baseline", _BASELINE, "Your files, joined. Every result is compared with this."),
        entry("parameters", design.parameters, "Values that differ from the source's defaults."),
        entry("clock", design.clock, "The clock to speed up; null if there are no registers."),
        entry(
            "reset",
            design.reset and design.reset.model_dump(),
            "With settle_cycles above 0, outputs are not compared during a reset, or for that many",
            "cycles after it. null if there is no reset.",
        ),
        entry(
            "latency",
            {"inputs": {"max": design.max_latency}},
            "By how many cycles a result may be later than your design. Allow more only if",
            "whatever reads the outputs can wait: a handshake that feeds back cannot.",
        ),
        entry(
            "may_be_late",
            list(design.may_be_late),
            "Outputs such as ready, grant, full or stall that may be late all the same.",
        ),
        entry(
            "free_registers",
            list(design.free_registers),
            "Chains of registers from an input, and registers marked ASYNC_REG, dont_touch or",
            "keep, stay as they are. Name here those that may change.",
        ),
        entry(
            "keep_ports_registered",
            design.keep_ports_registered,
            "true refuses logic at a port that your design registers; false only warns of it.",
        ),
        entry("target_mhz", design.target_mhz, "The clock that slack is reported against."),
        entry("stimulus", _STIMULUS, stimulus)
        if design.stimulus
        else f"# {stimulus}\n# stimulus: {_STIMULUS}\n",
    ]
    if design.sdc:
        entries.append(
            entry("sdc", _SDC, "Your clocks, I/O delays, and false and multicycle paths.")
        )
    if design.liberty:
        entries += [
            entry("liberty", list(design.liberty), "Your cell library, which is not copied."),
            entry("dont_use", list(design.dont_use), "Cells to avoid; * matches anything."),
        ]
    return "\n".join(entries)
