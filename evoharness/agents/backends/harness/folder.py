"""Gives a model what a harness's folder holds: instructions, skills, sub-agents and scripts."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import Any

from evoharness.agents.backends.harness.code import run_code
from evoharness.agents.backends.harness.hooks import event_of
from evoharness.agents.backends.harness.sandbox import Sandbox
from evoharness.agents.backends.job import Agent, Job, Tool, ToolFault, Work, object_schema
from evoharness.agents.backends.settings import INSTRUCTION_FILES
from evoharness.errors import UsageError
from evoharness.search.genome.harness_files import is_code
from evoharness.yaml_text import load_yaml

GENE = "files"
"""Under which name a proof of activation lists them."""
_MOST_DELEGATIONS = 4
_FRONT_MATTER = re.compile(r"---\n(.*?)\n---\n", re.DOTALL)
_IMPORTS = tuple(f"@{name}" for name in INSTRUCTION_FILES)


def standing_texts(harness: Mapping[str, str]) -> list[str]:
    """One of the two files is often a copy of the other, or only imports it."""
    texts = dict.fromkeys(harness.get(name, "").strip() for name in INSTRUCTION_FILES)
    return [text for text in texts if text and text not in _IMPORTS]


def instructed(job: Job, *more: str) -> Job:
    """With the folder's standing texts after the job's own."""
    if not job.harness:
        return job
    texts = [*standing_texts(job.harness), *more]
    instructions = "\n\n".join(filter(None, (job.instructions, *texts)))
    return replace(job, instructions=instructions, evidence={**job.evidence, GENE: texts})


@dataclass
class Folder:
    job: Job
    agent: Agent
    sandbox: Sandbox
    delegated: list[Work] = field(default_factory=list)

    def applied(self) -> Job:
        """Only a file's summary is in every request. The model reads the rest when it wants to."""
        harness = self.job.harness
        rest = [path for path in harness if path not in INSTRUCTION_FILES and not event_of(path)]
        agents = [path for path in rest if PurePosixPath(path).parent.name == "agents"]
        code = [path for path in rest if is_code(path, harness[path])]
        scripts = [path for path in code if not path.startswith("hooks/")]
        notes = [path for path in rest if path not in (*agents, *code)]
        text, words = {"type": "string"}, {"type": "array", "items": {"type": "string"}}
        offers: tuple[tuple[list[str], str, str, dict[str, Any], Any], ...] = (
            (notes, "read_skill", "Read one of these skills and notes.", {}, self._read),
            (
                scripts,
                "run_script",
                "Run one of these scripts, in a copy of the task's files.",
                {"arguments": words, "input": text},
                self._run,
            ),
            (
                agents,
                "delegate",
                "Hand a part of the task to one of these sub-agents, which reports back.",
                {"task": text},
                self._delegate,
            ),
        )
        tools, listings = [], []
        for paths, name, about, more, call in offers:
            if paths:
                schema = object_schema({"path": {"type": "string", "enum": paths}, **more}, "path")
                tools.append(Tool(name, f"{about} Your instructions describe them.", schema, call))
                lines = (f"- {path}: {_summary(harness[path])}" for path in paths)
                listings.append("\n".join((f"With `{name}`: {about}", *lines)))
        return replace(instructed(self.job, *listings), tools=[*self.job.tools, *tools])

    def _read(self, arguments: Mapping[str, Any], _turn: int) -> str:
        return self.job.harness[arguments["path"]]

    def _run(self, arguments: Mapping[str, Any], _turn: int) -> str:
        job, given = self.job, (arguments.get("arguments", ()), arguments.get("input", ""))
        ran = run_code(self.sandbox, job.harness, job.files, arguments["path"], *given)
        return ran.output + ran.errors + f"\n[exit status {ran.status}]" * bool(ran.status)

    def _delegate(self, arguments: Mapping[str, Any], _turn: int) -> str:
        if len(self.delegated) == _MOST_DELEGATIONS:
            raise ToolFault(f"You may delegate only {_MOST_DELEGATIONS} times.")
        job = self.job
        part = Job(
            instructions=_FRONT_MATTER.sub("", job.harness[arguments["path"]], count=1),
            task=f"{job.task}\n\n# Your part of this\n{arguments.get('task', '')}",
            answer={"report": "What you found."},
            answer_is_code=False,
            key=f"{job.key}/delegated{len(self.delegated)}",
            tools=[tool for tool in job.tools if not tool.changes_answer],
            max_turns=job.max_turns,
            effort=job.effort,
            model=job.model,
        )
        self.delegated.append(work := self.agent.work(part))
        return work.answer.get("report", f"It gave no report: {work.detail}")


def _summary(text: str) -> str:
    """The `description` of its front matter, or else its first line of words."""
    if front := _FRONT_MATTER.match(text):
        try:
            fields = load_yaml(front[1], "front matter")
        except UsageError:
            fields = dict(re.findall(r"(?m)^(\w+): *(.*)", front[1]))
        if isinstance(fields, dict) and fields.get("description"):
            return " ".join(str(fields["description"]).split())[:1024]
    lines = (line.strip("#\"' \t-") for line in text.splitlines() if not line.startswith("#!"))
    return next(filter(None, lines), "")[:200]
