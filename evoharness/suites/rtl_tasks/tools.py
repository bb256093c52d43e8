"""What the agent may do before it answers. None of it touches the benchmark's verifier."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

from evoharness.agents.backends.job import Agent, Job, Tool, Work, object_schema
from evoharness.eda_flow.refusal import Refusal
from evoharness.eda_flow.tools import icarus
from evoharness.eda_flow.tools.process import scratch
from evoharness.suites.rtl_tasks.answers import answer_format, as_files, screened
from evoharness.suites.rtl_tasks.problem import Files, Problem

_SIMULATION_CPU_S = 10
_OUTPUT_END_CHARS = 4000
_MAX_REVIEWS = 2
_PRINTS = frozenset(
    {f"${task}{base}" for task in ("display", "write", "strobe", "monitor") for base in "bho"}
    | {"$display", "$write", "$strobe", "$monitor", "$info", "$warning", "$error"}
    | {"$sformat", "$sformatf", "$timeformat"}
)
_TIMESCALE = {"timescale.v": "`timescale 1ns/1ps\n"}
_REVIEWER = (
    "You review RTL against its specification. List each way in which it differs, with the line "
    "and an input that shows it. If you find none, say so."
)


class Workbench:
    """The tools of one trial."""

    def __init__(self, problem: Problem, agent: Agent, job: Job) -> None:
        self._problem = problem
        self._agent = agent
        self._job = job
        self.calls = {"compile": 0, "simulate": 0, "review": 0}
        self.reviews: list[Work] = []

    def tools(self, allowed: Collection[str]) -> list[Tool]:
        design = {"design": answer_format(self._problem)}
        testbench = {"testbench": "A top module that prints what it finds and calls $finish."}
        every = [
            Tool("compile", "Compile a draft with Icarus Verilog.", _texts(design), self._compile),
            Tool(
                "simulate",
                "Simulate a draft under a testbench of your own, with a timescale of 1ns/1ps.",
                _texts(design | testbench),
                self._simulate,
            ),
            Tool(
                "review",
                f"Have a fresh reader check a draft against the task, up to {_MAX_REVIEWS} times.",
                _texts(design),
                self._review,
            ),
        ]
        return [tool for tool in every if tool.name in allowed]

    def compiles(self, answer: str) -> tuple[bool, str]:
        self.calls["compile"] += 1
        try:
            with scratch() as folder:
                warnings = icarus.build(folder, self._sources(answer), ["-s", self._problem.top])
        except (Refusal, icarus.NotCompiled) as error:
            return False, _ends(str(error))
        return True, _ends(f"It compiles.\n{warnings}")

    def _compile(self, arguments: Mapping[str, Any], _turn: int) -> str:
        return self.compiles(arguments["design"])[1]

    def _simulate(self, arguments: Mapping[str, Any], _turn: int) -> str:
        self.calls["simulate"] += 1
        try:
            with scratch() as folder:
                bench = screened({"own_testbench.sv": arguments["testbench"]}, _PRINTS)
                warnings = icarus.build(folder, {**self._sources(arguments["design"]), **bench})
                run = icarus.simulate(folder, _SIMULATION_CPU_S)
        except (Refusal, icarus.NotCompiled) as error:
            return _ends(str(error))
        ending = "[stopped: it did not end in time]" if run.timed_out else ""
        return _ends(f"{warnings}\n{run.output}{ending}")

    def _sources(self, answer: str) -> Files:
        design = screened(as_files(answer, self._problem), _PRINTS)
        return {**_TIMESCALE, **self._problem.support, **design}

    def _review(self, arguments: Mapping[str, Any], _turn: int) -> str:
        self.calls["review"] += 1
        if len(self.reviews) >= _MAX_REVIEWS:
            return "You have had all your reviews."
        job = replace(
            self._job,
            instructions=_REVIEWER,
            task=f"{self._job.task}\n\n# The draft to review\n{arguments['design']}",
            answer={"review": "What you found."},
            answer_is_code=False,
            key=f"{self._job.key}/review{len(self.reviews)}",
            max_turns=1,
            force_answer=False,
            evidence={},
            harness={},
        )
        self.reviews.append(self._agent.work(job))
        return self.reviews[-1].answer.get("review", "The reviewer gave no answer.")


def _texts(fields: Mapping[str, str]) -> dict[str, Any]:
    properties = {name: {"type": "string", "description": text} for name, text in fields.items()}
    return object_schema(properties, *fields)


def _ends(output: str) -> str:
    if len(output) <= 2 * _OUTPUT_END_CHARS:
        return output
    return f"{output[:_OUTPUT_END_CHARS]}\n[...]\n{output[-_OUTPUT_END_CHARS:]}"
