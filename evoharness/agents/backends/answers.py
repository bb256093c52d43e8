"""The final answer: the tool that takes it, and how to read one out of plain text."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from evoharness.agents.backends.job import Job, object_schema
from evoharness.agents.backends.messages import ToolSpec

SUBMIT = "submit"

_FENCED = re.compile(r"^[ \t]*(`{3,})[^`\n]*\n(.*?)\1", re.DOTALL | re.MULTILINE)
_MODULES = re.compile(r"^[ \t]*(`timescale|module)\s.*\bendmodule\b", re.DOTALL | re.MULTILINE)


def answer_tool(job: Job) -> ToolSpec:
    properties = {
        name: {**job.answer_schemas.get(name, {"type": "string"}), "description": description}
        for name, description in job.answer.items()
    }
    required = [] if job.answer_is_optional else [next(iter(job.answer))]
    about = "Submit your final answer. This ends your work."
    return ToolSpec(SUBMIT, about, object_schema(properties, *required))


def from_fields(job: Job, fields: Mapping[str, Any]) -> dict[str, str] | None:
    """The answer in a JSON object, or None if its first field is not there."""
    answer = {
        name: value if isinstance(value := fields[name], str) else json.dumps(value)
        for name in job.answer
        if fields.get(name) is not None
    }
    first = next(iter(job.answer))
    if job.answer_is_code:
        # Code is known by its look, under whichever name it came and inside a fence or not.
        texts = [answer[first]] if first in answer else map(str, fields.values())
        codes = (_longest_block(text) or text for text in texts)
        answer[first] = next((c for c in codes if first in answer or _MODULES.search(c)), "")
    return answer if job.answer_is_optional or answer.get(first, "").strip() else None


def from_text(job: Job, text: str) -> dict[str, str] | None:
    """The answer in a reply that called no tool: JSON, a block of code, or the text itself."""
    for brace in list(re.finditer(r'\{\s*"', text))[:20]:
        with suppress(ValueError, RecursionError):
            fields, _ = json.JSONDecoder(strict=False).raw_decode(text, brace.start())
            if (answer := from_fields(job, fields)) and any(answer.values()):
                return answer
    if job.answer_is_code:
        modules = _MODULES.search(text)
        text = _longest_block(text) or (modules[0] if modules else "")
    return {next(iter(job.answer)): text} if text.strip() or job.answer_is_optional else None


def _longest_block(text: str) -> str:
    return max((block[2] for block in _FENCED.finditer(text)), key=len, default="")
