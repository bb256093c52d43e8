"""A trial: the agent writes RTL for one problem, and then the benchmark's verifier runs once."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic_core import to_jsonable_python

from evoharness.agents.backends.job import Agent, Job
from evoharness.eda_flow.cache import Cache
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools.process import ToolError
from evoharness.eda_flow.tools.versions import require_tools
from evoharness.errors import UsageError
from evoharness.runs.suite import Genome, Result, Task, digest
from evoharness.suites.base import Needs
from evoharness.suites.rtl_tasks.answers import answer_format, as_files
from evoharness.suites.rtl_tasks.benchmark import Admitted, open_benchmark
from evoharness.suites.rtl_tasks.problem import FAMILIES, Problem, Unusable
from evoharness.suites.rtl_tasks.tools import Workbench
from evoharness.suites.setup import Setup
from evoharness.suites.single_job import Grade, SingleJobSuite, dealt, result_of, unanswered


class RtlTasksSuite(SingleJobSuite):
    description = (
        "The agent writes or repairs Verilog from a specification. Its one answer is then tested "
        "by a testbench that it never sees, and passes if that finds no fault."
    )

    @classmethod
    def prepare(cls, setup: Setup) -> Needs:
        arguments = {**super().prepare(setup).arguments, "cache": setup.cache}
        return Needs(arguments, partial(require_tools, "iverilog"))

    def __init__(
        self, agent: Agent, cache: Cache, path: str | None = None, max_tasks: int | None = None
    ) -> None:
        if path is None:
            raise UsageError("Give suite.path: a local copy of VerilogEval, RTLLM or CVDP.")
        if max_tasks is not None and (not isinstance(max_tasks, int) or max_tasks < 1):
            raise UsageError(f"suite.max_tasks is null or a count from 1, not {max_tasks!r}.")
        benchmark = open_benchmark(Path(str(path)).expanduser())
        super().__init__(agent, ["tools"])
        self._admitted: dict[str, Admitted] = {}
        self.left_out: dict[str, str] = {}
        for name in dealt(list(benchmark.readers)):
            if len(self._admitted) == max_tasks:
                break
            try:
                self._admitted[name] = benchmark.admit(name, cache)
            except Unusable as reason:
                self.left_out[name] = str(reason)
        if not self._admitted:
            reasons = "".join(f"\n  {name}: {why}" for name, why in self.left_out.items())
            raise UsageError(f"No problem in {path} can be scored here:{reasons}")
        self.tasks = [
            Task(name, _features(self._admitted[name].problem), split)
            for name, split in dealt(list(self._admitted)).items()
        ]
        content = to_jsonable_python({name: a.problem for name, a in self._admitted.items()})
        self.tools = {**benchmark.tools, "tasks": digest(content)[:16]}

    def _trial(self, genome: Genome, task: Task, job_key: str) -> Result:
        admitted = self._admitted[task.id]
        problem = admitted.problem
        job = Job(
            instructions="",
            task=_task_text(problem),
            answer={"design": answer_format(problem)},
            answer_file=problem.targets[0] if len(problem.targets) == 1 else "answer.sv",
            answer_is_code=True,
            key=job_key,
            files=problem.given,
        )
        lessons = [text for family, text in genome["lessons"].items() if family == problem.family]
        job = self._harnessed(job, genome, {"rules": genome["rules"], "lessons": lessons})
        bench = Workbench(problem, self._agent, job)
        if self._agent.uses_tools:
            tools = bench.tools(genome["tools"])
            evidence = {**job.evidence, "tools": [tool.description for tool in tools]}
            job = replace(job, tools=tools, evidence=evidence)
        job = replace(job, checker=bench.compiles)
        work = self._agent.work(job).with_parts(bench.reviews, "a review")
        answer = work.answer.get("design", "")
        grade = unanswered(work) or _grade(admitted, answer)
        calls = {f"{tool}_calls": count for tool, count in bench.calls.items()}
        return result_of(work, grade, calls, {"source": answer}, family=problem.family)


def _grade(admitted: Admitted, answer: str) -> Grade:
    try:
        fault = admitted.fault(as_files(answer, admitted.problem))
    except Refusal as refusal:
        return Grade("malformed", str(refusal))
    except ToolError as error:
        return Grade("tool_error", str(error))
    return Grade("failed", fault) if fault else Grade("passed", "the verifier passed it")


def _task_text(problem: Problem) -> str:
    given = "".join(f"\n\n# {name}\n{text}" for name, text in problem.given.items())
    return (
        f"{problem.prompt.strip()}{given}\n\n# What to hand in\n"
        f"Complete Verilog or SystemVerilog for Icarus Verilog, with `{problem.top}` as the name "
        "of the top module. It may not include, read or write files, or force a net."
    )


def _features(problem: Problem) -> dict[str, float]:
    return {
        **{f"family_{family}": float(family == problem.family) for family in FAMILIES},
        "log2_task_chars": math.log2(len(_task_text(problem))),
    }
