"""What a model is told about a design: the harness's standing text, the contract, the reports."""

from evoharness.agents.designers.designer import Brief, Lesson
from evoharness.agents.designers.drafts import Drafts
from evoharness.agents.designers.file_tools import listing
from evoharness.agents.designers.slow_source import SHOWN_CHARS, SlowSource, excerpts, fenced
from evoharness.eda_flow.design import name_latency
from evoharness.eda_flow.frontend.cuts.cut import describe_cuts
from evoharness.eda_flow.frontend.elaborate import elaborate_baseline
from evoharness.eda_flow.frontend.synchronisers import protected_in_baseline
from evoharness.eda_flow.judge import Judge
from evoharness.runs.suite import Genome

FAMILIES = {
    "micro_optimization": "small local changes that keep every register where it is",
    "logic_restructure": "a faster structure for the slow logic, such as a tree for a chain",
    "pipeline_register": "new registers across the slow path, within the allowed latency",
    "retiming": "moving registers across logic so that the stages are even",
    "loop_restructure": "less logic inside a feedback loop, such as by carry-save or look-ahead",
    "fanout_reduction": "copies of the registers and logic that drive many loads",
}

_GROUND_RULES = """\
You work on synthesisable Verilog. What you submit is simulated cycle by cycle against the \
original, proved equivalent to it, synthesised to {technology} and timed; its clock frequency is \
scored first and its area second, and only if it is correct and new. Keep the top module's name, \
its parameters, and its ports as they are declared. Add no \
latches, no logic on the clock or on a reset pin, no delays, no `include and no instances of \
modules that are not defined. Keep any initial values, and rely on none if the original has none.

The proof must find where you keep each register of the original that is in a feedback loop, so \
keep its name if you keep it as it is. If you keep it in another form, add a wire that computes \
it, with a name that begins `hint_`: `wire [23:0] hint_acc = sum + carry;`. If some of your \
registers are tied to each other, as a flag computed a cycle early is to its counter, add a wire \
that is always 1 after a reset, with a name that begins `invariant_`: \
`wire invariant_last = last == (count == 99);`. Such wires cost no area."""


_LISTED_FILES, _SHOWN_PATHS = 40, 5


def instructions(genome: Genome, technology: str) -> str:
    rules = "".join(f"\n- {rule}" for rule in genome["guardrails"])
    ground_rules = _GROUND_RULES.format(technology=technology)
    return paragraphs(genome["prompt"], rules and f"Rules to keep:{rules}", ground_rules)


def goal(brief: Brief) -> str:
    """What is scored: the margin has no ceiling."""
    mhz, target = brief.best.timing.fmax_mhz, brief.target_mhz
    mark = "is already met, and" if mhz >= target else "is the pass mark, and"
    cap = f" It may have {brief.max_area_um2:.0f} um2 at most." if brief.max_area_um2 else ""
    return (
        f"Make this design as fast as you can. It runs at {mhz:.0f} MHz, and only a faster one is "
        f"kept. The target of {target:g} MHz {mark} every MHz below or above it counts.{cap}"
    )


def present(brief: Brief) -> str:
    latency = brief.best.verdict.latency
    if any(latency.values()):
        return f"The best design so far already adds a latency of {name_latency(latency)}."
    is_original = brief.best.source == brief.judge.design.baseline
    return "The design is the original." if is_original else "This is the best design so far."


def source(brief: Brief, drafts: Drafts) -> str:
    """All of a small design; of a large one, the modules on its slow paths."""
    workspace, about = drafts.workspace, present(brief)
    if workspace.recipe:
        own = name_latency(drafts.written(drafts.best).verdict.latency)
        about += (
            f" It is made from the files below, whose own added latency is {own}, by the recipe "
            f"{', '.join(workspace.recipe)}. That is applied again after your edits."
        )
    files = workspace.files
    if sum(map(len, files.values())) <= SHOWN_CHARS:
        return paragraphs(about, *(fenced(name, text) for name, text in files.items()))
    names = listing(files)
    more = f", and {len(names) - _LISTED_FILES} more" * (len(names) > _LISTED_FILES)
    slow = SlowSource(brief.judge, workspace.source)
    shown = list(excerpts(files, slow.places(drafts.written(drafts.best).timing, _SHOWN_PATHS)))
    about += f" Its files are {', '.join(names[:_LISTED_FILES])}{more}."
    return paragraphs(about + " These parts are on its slowest paths." * bool(shown), *shown)


def contract(judge: Judge) -> str:
    design = judge.design
    lines = [f"The top module is `{design.top}`. {design.description}".strip()]
    if design.parameters:
        values = ", ".join(f"{name}={value}" for name, value in design.parameters.items())
        lines.append(f"It is built with {values}.")
    if design.clock:
        lines.append(f"The clock is `{design.clock}`.")
    if reset := design.reset:
        lines.append(
            f"The reset `{reset.name}` is active {'low' if reset.active_low else 'high'} and "
            f"{'asynchronous' if reset.asynchronous else 'synchronous'}; it may be as short as one "
            "cycle, and registers power up unknown."
        )
        if reset.settle_cycles:
            lines.append(f"Outputs are compared from {reset.settle_cycles} cycles after it ends.")
    if kept := dict.fromkeys(r.name for r in protected_in_baseline(design, judge.cache)):
        lines.append(
            f"Keep these registers with their names and attributes, and put nothing before or "
            f"between those of a synchroniser: {', '.join(kept)}."
        )
    if cuts := describe_cuts(elaborate_baseline(design, judge.cache).cuts):
        lines.append(
            "Whatever the rules above say, keep these as they are written, with the logic that "
            f"makes their clocks and resets: {'; '.join(cuts)}. Their pins are named `cut_...`."
        )
    if design.keep_ports_registered:
        lines.append(
            "A port that goes straight into a register, or comes from one, must still do so."
        )
    if not any(group.max for group in design.latency.values()):
        return "\n".join([*lines, "No latency may be added: every output must match every cycle."])
    lines.append(
        "On every cycle the outputs must be what the original's would be with each group of inputs "
        "delayed by a constant of your choice. The reset is delayed with the main group, but an "
        "output to which it gives a fixed value must take it as soon as the original's does."
    )
    for name, group in design.latency.items():
        members = ", ".join(group.inputs) or "the main group: every input not named elsewhere"
        over = "".join(f", and at most {n} more than {g}" for g, n in group.max_over.items())
        lines.append(f"- {name} ({members}): 0 to {group.max} cycles{over}")
    return "\n".join(lines)


def family(brief: Brief) -> str:
    meaning = f": {FAMILIES[brief.family]}" if brief.family in FAMILIES else ""
    return f"For this attempt, use the fix family {brief.family}{meaning}."


def report(name: str, brief: Brief, drafts: Drafts) -> str:
    """On the best design, by the report's name in the genome. Empty if there is no such report."""
    timing = brief.best.timing
    if name == "summary_slack":
        slack_ns = timing.slack_ns(brief.target_mhz)
        return (
            f"Timing now ({timing.label}): a period of {timing.period_ns:.3f} ns, with a worst "
            f"slack of {slack_ns:+.3f} ns at the target."
        )
    if name == "critical_path":
        return f"The critical path now:\n{drafts.slow_paths(1)}"
    if name != "tier1_stats":
        return ""
    tier1 = brief.best.quick_timing
    features = tier1.features.items()
    shares = [f"{n[6:]} {x:.0%}" for n, x in features if n.startswith("share_") and x >= 0.005]
    loop = "is" if tier1.features.get("in_loop") else "is not"
    return (
        f"After synthesis, without wires: {tier1.cells} cells, {tier1.area_um2:.0f} um2, a period "
        f"of {tier1.period_ns:.3f} ns. The slowest path {loop} in a feedback loop. Its delay by "
        f"kind of cell: {', '.join(shares)}."
    )


def lesson(learnt: Lesson) -> str:
    tried = learnt.goal or ", ".join(learnt.moves) or "no goal given"
    return f"- {learnt.effect}: {learnt.family}, {tried[:400]}. Result: {learnt.message[:1500]}"


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))
