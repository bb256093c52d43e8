"""A model or a command-line agent as the designer: builds its job from the genome."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from evoharness.agents.backends.job import Agent, Job, ToolFault, Work
from evoharness.agents.designers import design_prompt
from evoharness.agents.designers.designer import Brief, Submission
from evoharness.agents.designers.drafts import INSTEAD, Drafts
from evoharness.agents.designers.file_tools import FileTools
from evoharness.agents.designers.workspace import DESIGN_FILE, Draft
from evoharness.eda_flow.rewrites.circuit import NotApplicable
from evoharness.runs.suite import Genome, digest

_ANSWER = {
    "verilog": INSTEAD,
    "goal": "The change that you made, in one sentence.",
    "diagnosis": "What limited the clock, in a sentence or two.",
}
_ANSWER_IN_A_FILE = {"verilog": "It must hold the complete source of the faster design."}


@dataclass(frozen=True)
class ModelDesigner:
    agent: Agent

    @property
    def inert_genes(self) -> frozenset[str]:
        return frozenset(() if self.agent.uses_tools else ("tools", "max_turns", "effort", "model"))

    def submit(self, genome: Genome, brief: Brief) -> Submission:
        if brief.family == "pipeline_register" and not brief.judge.design.max_latency:
            return Submission("exhausted", diagnosis="no latency may be added")
        drafts = Drafts(brief, one_file=not self.agent.uses_tools)
        work = self.agent.work(self._job(genome, brief, drafts))
        goal, diagnosis = work.answer.get("goal", ""), work.answer.get("diagnosis", "")
        spent = Submission(
            "submitted",
            goal=goal,
            diagnosis=diagnosis,
            cost_usd=work.cost_usd,
            transcript=work.transcript,
            activation=work.activation,
        )
        if drafts.last_passed and (why := _why_to_keep_the_draft(work, drafts)):
            diagnosis = f"{why}, so the last draft that passed was submitted"
            return _with_design(replace(spent, diagnosis=diagnosis), drafts, drafts.last_passed)
        if work.outcome != "answered":
            return replace(spent, outcome=work.outcome, diagnosis=work.detail)
        return _with_design(spent, drafts, drafts.current(work.answer.get("verilog", "")))

    def _job(self, genome: Genome, brief: Brief, drafts: Drafts) -> Job:
        live = {name: value for name, value in genome.items() if name not in self.inert_genes}
        uses_tools, known_tools = self.agent.uses_tools, drafts.tools()
        reports = {name: design_prompt.report(name, brief, drafts) for name in genome["reports"]}
        lessons = [design_prompt.lesson(lesson) for lesson in brief.lessons]
        max_turns = live.get("max_turns", Job.max_turns)
        turns = f"You have {max_turns} turns at most." if uses_tools else ""
        task = design_prompt.paragraphs(
            design_prompt.goal(brief),
            design_prompt.contract(brief.judge),
            design_prompt.source(brief, drafts)
            if uses_tools
            else f"{design_prompt.present(brief)} It is in `{DESIGN_FILE}`. Edit it there.",
            *reports.values(),
            "\n".join(("Your latest attempts:", *lessons)) if lessons else "",
            design_prompt.family(brief),
            turns,
        )
        # Taken from the genome and not from the job, so that a choice we cannot honour is missed.
        evidence = {
            "prompt": [genome["prompt"]],
            "guardrails": genome["guardrails"],
            "reports": [text or f"report {name}" for name, text in reports.items()],
            "tools": [
                known_tools[name].description if name in known_tools else f"tool {name}"
                for name in live.get("tools", ())
            ],
            "lessons": lessons,
            "fix_families": [f"fix family {brief.family}"],
            "max_turns": [turns],
        }
        job = Job(
            instructions=design_prompt.instructions(genome, brief.judge.technology.name),
            task=task,
            answer=_ANSWER_IN_A_FILE,
            answer_file=DESIGN_FILE,
            answer_is_code=True,
            key=digest([genome, brief.start.source, brief.seed])[:32],
            files=drafts.workspace.files,
            harness=genome.get("files", {}),
            max_turns=max_turns,
            effort=live.get("effort"),
            model=live.get("model"),
            evidence={gene: texts for gene, texts in evidence.items() if gene in live},
        )
        if not uses_tools:
            return replace(job, files=dict(job.files), checker=partial(_check_with_paths, drafts))
        chosen = [known_tools[name] for name in live.get("tools", ()) if name in known_tools]
        return replace(
            job,
            answer=_ANSWER,
            answer_is_optional=True,
            tools=[*FileTools(drafts.workspace.files).tools(), *chosen],
            review=partial(_review, drafts),
        )


def _review(drafts: Drafts, answer: Mapping[str, str]) -> str | None:
    given = answer.get("verilog", "")
    try:
        is_idle = drafts.current(given) == drafts.best and not given.strip()
    except ToolFault as fault:
        return str(fault)
    return "you have edited no file, and given no `verilog`" if is_idle else None


def _check_with_paths(drafts: Drafts, text: str) -> tuple[bool, str]:
    drafts.workspace.load(Draft(text))
    passed, said = drafts.check()
    with suppress(ToolFault):
        said += f"\nThe slowest paths:\n{drafts.slow_paths(3)}"
    return passed, said


def _with_design(submission: Submission, drafts: Drafts, draft: Draft) -> Submission:
    written = replace(submission, source=draft.text, readable=draft.text)
    try:
        made = drafts.rewritten(draft) if draft.recipe else None
    except NotApplicable as reason:
        note = f"The recipe was left out, since {reason}"
        return replace(written, diagnosis=f"{submission.diagnosis} {note}".strip())
    if made is None:
        return replace(written, certificate=drafts.certificate(draft))
    return replace(written, source=made.source, moves=made.moves, certificate=made.certificate)


def _why_to_keep_the_draft(work: Work, drafts: Drafts) -> str | None:
    """A limit or a bad last reply must not cost a design that was already known to pass."""
    if work.outcome in ("timeout", "malformed"):
        return work.detail
    if work.outcome == "answered" and work.forced:
        passed, said = drafts.check(work.answer.get("verilog", ""))
        if not passed:
            return f"the forced answer did not pass ({said})"
    return None
