"""A small job for the tests of the agents."""

from dataclasses import replace

from evoharness.agents.backends.job import Job, Tool
from tests.models.scripted_server import call

CODE = "module m;\nendmodule\n"
SUBMITTED = call("submit", verilog=CODE, goal="shorten the path")
ECHO = Tool(
    "echo",
    "Says a word back.",
    {"type": "object", "properties": {"word": {"type": "string"}}, "required": ["word"]},
    lambda arguments, turn: f"{arguments['word']} on turn {turn}",
)


def job(**changes):
    plain = Job(
        instructions="Keep it short.",
        task="Speed this up.",
        answer={"verilog": "The design.", "goal": "What it is for."},
        answer_file="design.v",
        answer_is_code=True,
        key="job",
        tools=[ECHO],
        evidence={"prompt": ["Keep it short."]},
    )
    return replace(plain, **changes)
