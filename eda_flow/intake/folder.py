"""Writes a design folder, once the gate has accepted the user's RTL as its own baseline."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from evoharness.declared import parse
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.design import Design, load_design
from evoharness.eda_flow.frontend.elaborate import elaborate
from evoharness.eda_flow.frontend.files import choose_top, gather, read_text
from evoharness.eda_flow.frontend.ports import Port
from evoharness.eda_flow.frontend.screen import screen
from evoharness.eda_flow.gate.checks import check_source
from evoharness.eda_flow.gate.lowering import lower_as_written
from evoharness.eda_flow.gate.simulation.user_stimulus import record_testbench
from evoharness.eda_flow.intake.controls import find_clock, find_reset
from evoharness.eda_flow.intake.timed import with_library
from evoharness.eda_flow.refusal import Refusal
from evoharness.errors import UsageError
from evoharness.yaml_text import dump_yaml

_BASELINE, _STIMULUS, _CONTRACT = "baseline.v", "stimulus.csv", "design.yaml"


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
    parameters: Mapping[str, int] | None = None,
    clock: str | None = None,
    reset: str | None = None,
    testbench: Path | None = None,
    liberty: Sequence[Path] = (),
    dont_use: Sequence[str] = (),
) -> Design:
    """`testbench` is Verilog, or a CSV table of inputs. A `UsageError` leaves nothing written."""
    for name in (_CONTRACT, _BASELINE, _STIMULUS) if testbench else (_CONTRACT, _BASELINE):
        if (out / name).exists():
            raise UsageError(f"{out / name} exists already. Give --out a new folder.")
    source = gather(files, include_dirs, defines or {})
    try:
        top, unneeded = choose_top(source.modules(), top)
        source = source.without(unneeded)
        fields = {"name": top, "top": top, "baseline": source.text, "parameters": parameters or {}}
        design, ports = _find_contract(fields, latency, clock, reset, cache)
        design = design.model_copy(update={"may_be_late": tuple(may_be_late)})
        if testbench:
            if testbench.suffix.lower() == ".csv":
                if not (table := read_text(testbench)):
                    raise UsageError(f"{testbench} is empty.")
            else:
                folders = [testbench.parent, *include_dirs, *(file.parent for file in files)]
                text = gather([testbench], folders, defines or {}).without(source.modules()).text
                # It runs once, here, so that the folder needs none of the files that it reads.
                table = record_testbench(design, ports, text, _files_named(text, testbench.parent))
            design = design.model_copy(update={"stimulus": table})
        verdict = check_source(design, design.baseline, cache)
        if not verdict.accepted:
            raise Refusal(verdict.stage, verdict.reason)
    except (Refusal, UsageError) as error:
        message = str(error).replace(
            "is not allowed; put the text in this file", "was not found; name its folder with -I"
        )
        in_testbench = message.startswith("Cannot run the testbench")
        raise UsageError(message if in_testbench else source.locate(message)) from error
    design = with_library(design, liberty, dont_use, cache)
    texts = {_BASELINE: design.baseline, _STIMULUS: design.stimulus, _CONTRACT: _yaml(design)}
    try:
        out.mkdir(parents=True, exist_ok=True)
        for name, text in texts.items():
            if text:
                with (out / name).open("x", encoding="utf-8") as file:
                    file.write(text)
    except OSError as error:
        raise UsageError(f"Cannot write {error.filename}: {error.strerror}.") from error
    return load_design(out)


def _find_contract(
    fields: Mapping[str, object], latency: int, clock: str | None, reset: str | None, cache: Cache
) -> tuple[Design, list[Port]]:
    bare = parse(Design, {**fields, "clock": None}, origin="init")
    logic = lower_as_written(elaborate(bare, screen(bare.baseline, synthesis=True), cache))
    ports = logic.wiring.ports
    found = find_clock(logic)
    inputs = [port.name for port in ports if port.direction == "input" and port.width == 1]
    if clock and (clock not in inputs or (logic.flops and clock != found)):
        raise UsageError(f"{clock} cannot be the clock: no register of {bare.top} runs on it.")
    if not (clock or found) and latency:
        raise UsageError(f"{bare.top} has no clock, so no latency can be added. Omit --latency.")
    groups = {"inputs": {"max": latency}}
    design = parse(Design, {**fields, "clock": clock or found, "latency": groups}, origin="init")
    return design.model_copy(update={"reset": find_reset(design, logic, reset)}), ports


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
        entry("clock", design.clock, "One clock, rising edge; null if there are no registers."),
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
    if design.liberty:
        entries += [
            entry("liberty", list(design.liberty), "Your cell library, which is not copied."),
            entry("dont_use", list(design.dont_use), "Cells to avoid; * matches anything."),
        ]
    return "\n".join(entries)
