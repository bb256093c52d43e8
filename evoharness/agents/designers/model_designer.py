"""A model or a command-line agent as the designer: builds its job from the genome."""

from dataclasses import dataclass, replace

from evoharness.agents.backends.job import Agent, Job, Work
from evoharness.agents.designers import design_prompt
from evoharness.agents.designers.designer import Brief, Submission
from evoharness.agents.designers.drafts import BEST, Drafts
from evoharness.runs.suite import Genome, digest

DESIGN_FILE = "design.v"

_ANSWER = {
    "verilog": "The complete Verilog source of the faster design.",
    "goal": "The change that you made, in one sentence.",
    "diagnosis": "What limited the clock, in a sentence or two.",
}
_SHOWN_CHARS = 40_000


@dataclass(frozen=True)
class ModelDesigner:
    agent: Agent

    @property
    def inert_genes(self) -> frozenset[str]:
        return frozenset(() if self.agent.uses_tools else ("tools", "max_turns", "effort", "model"))

    def submit(self, genome: Genome, brief: Brief) -> Submission:
        drafts = Drafts(brief)
        work = self.agent.work(self._job(genome, brief, drafts))
        spent = Submission(
            "submitted",
            cost_usd=work.cost_usd,
            transcript=work.transcript,
            activation=work.activation,
        )
        if drafts.last_passed and (why := _why_to_keep_the_draft(work, drafts)):
            diagnosis = f"{why}, so the last draft that passed was submitted"
            source, goal = drafts.last_passed, ""
        elif work.outcome == "answered":
            source = drafts.source(work.answer["verilog"])
            goal, diagnosis = work.answer.get("goal", ""), work.answer.get("diagnosis", "")
        else:
            return replace(spent, outcome=work.outcome, diagnosis=work.detail)
        certificate = drafts.certificate(source)
        return replace(
            spent, source=source, goal=goal, diagnosis=diagnosis, certificate=certificate
        )

    def _job(self, genome: Genome, brief: Brief, drafts: Drafts) -> Job:
        live = {name: value for name, value in genome.items() if name not in self.inert_genes}
        known_tools, known_reports = drafts.tools(), design_prompt.reports(brief)
        tools = [known_tools[name] for name in live.get("tools", ()) if name in known_tools]
        reports = [known_reports[name] for name in genome["reports"] if name in known_reports]
        lessons = [design_prompt.lesson(lesson) for lesson in brief.lessons]
        max_turns = live.get("max_turns", Job.max_turns)
        turns = f"You have {max_turns} turns at most." if self.agent.uses_tools else ""
        task = design_prompt.paragraphs(
            f"Make this design run at {brief.target_mhz:g} MHz or more.",
            design_prompt.contract(brief.judge),
            self._source(brief),
            *reports,
            "\n".join(("Your latest attempts:", *lessons)) if lessons else "",
            design_prompt.family(brief),
            turns,
        )
        # Taken from the genome and not from the job, so that a choice we cannot honour is missed.
        evidence = {
            "prompt": [genome["prompt"]],
            "guardrails": genome["guardrails"],
            "reports": [known_reports.get(name, f"report {name}") for name in genome["reports"]],
            "tools": [
                known_tools[name].description if name in known_tools else f"tool {name}"
                for name in live.get("tools", ())
            ],
            "lessons": lessons,
            "fix_families": [f"fix family {brief.family}"],
            "max_turns": [turns],
        }
        answer = dict(_ANSWER)
        if tools:
            answer["verilog"] += " Or only the name that a tool gave to a draft."
        return Job(
            instructions=design_prompt.instructions(genome, brief.judge.technology.name),
            task=task,
            answer=answer,
            answer_file=DESIGN_FILE,
            key=digest([genome, brief.start.source, brief.seed])[:32],
            tools=tools,
            files={DESIGN_FILE: brief.best.source},
            max_turns=max_turns,
            effort=live.get("effort"),
            model=live.get("model"),
            evidence={gene: texts for gene, texts in evidence.items() if gene in live},
        )

    def _source(self, brief: Brief) -> str:
        best, start = brief.best, brief.start
        about = f"The best design so far, with added latency {best.verdict.latency},"
        if not self.agent.uses_tools:
            return f"{about} is in `{DESIGN_FILE}`. Edit it there."
        if len(best.source) <= max(_SHOWN_CHARS, 3 * len(start.source)):
            return f"{about} is:\n```verilog\n{best.source}\n```"
        return (
            f"{about} is a netlist too long to show; tools know it as `{BEST}`. It came from this "
            f"one, with added latency {start.verdict.latency}:\n```verilog\n{start.source}\n```"
        )


def _why_to_keep_the_draft(work: Work, drafts: Drafts) -> str | None:
    """A limit or a bad last reply must not cost a design that was already known to pass."""
    if work.outcome in ("timeout", "malformed"):
        return work.detail
    if work.outcome == "answered" and work.forced:
        verdict = drafts.tier1(work.answer["verilog"]).verdict
        if not verdict.accepted:
            return f"the forced answer was refused ({verdict.reason})"
    return None
