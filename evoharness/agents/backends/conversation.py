"""The loop of one job with a model. The list of messages only ever grows."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from evoharness.agents.backends.activation import in_request
from evoharness.agents.backends.answers import SUBMIT, answer_tool, from_fields, from_text
from evoharness.agents.backends.client import Client
from evoharness.agents.backends.errors import ProviderError, TooLong
from evoharness.agents.backends.exchange import UNPARSABLE, Json, Reply
from evoharness.agents.backends.job import Job, Work
from evoharness.agents.backends.settings import ClaudeSettings

LAST_TURN = f"This is your last turn. Call `{SUBMIT}` now with your final answer."

_REMINDER = f"Your reply was empty. Go on, and give your final answer by calling `{SUBMIT}`."
_TOOL_RESULT_CHARS = 60_000
_USABLE = ("end_turn", "tool_use", "stop_sequence", "pause_turn")
_UNUSABLE = {
    "max_tokens": Work("malformed", detail="truncated: the reply reached max_tokens"),
    "refusal": Work("malformed", detail="refusal: the model declined to answer"),
    "schema_enforcement_failed": Work("malformed", detail="the reply did not fit its schema"),
    UNPARSABLE: Work("malformed", detail="unparsable: a tool call was not JSON"),
    "model_context_window_exceeded": Work("timeout", detail="the context window is full"),
}
# The API wants these blocks back as it sent them; the SDK adds fields that it would refuse.
_RETURNED_FIELDS = {
    "text": ("text",),
    "tool_use": ("id", "name", "input"),
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
}


def opening_request(job: Job, settings: ClaudeSettings) -> Json:
    """Everything but the messages. It must not change between turns."""
    tools = [
        {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
        for tool in job.tools
    ]
    request: Json = {
        "model": job.model if job.model in settings.choices else settings.model,
        "max_tokens": settings.max_tokens,
        "tools": [*tools, answer_tool(job)],
    }
    if job.instructions.strip():
        # An hour, since a place-and-route between two attempts outlasts the five-minute cache.
        cached = {"type": "ephemeral", "ttl": "1h"}
        request["system"] = [{**_text(job.instructions), "cache_control": cached}]
    if job.tools:
        # Writing to the cache costs extra, which only a second turn earns back.
        request["cache_control"] = {"type": "ephemeral"}
    if job.effort:
        request["output_config"] = {"effort": job.effort}
    return request


@dataclass
class Conversation:
    job: Job
    client: Client
    messages: list[Json] = field(default_factory=list)
    turn: int = 0
    tokens: int = 0
    cost_usd: float = 0.0
    activation: str = ""
    repaired: bool = False

    def run(self) -> Work:
        request = opening_request(self.job, self.client.settings)
        try:
            work = self._converse(request)
        except ProviderError as error:
            work = Work("provider_error", detail=str(error))
        except TooLong as error:
            work = Work("timeout", detail=f"the context window is full: {error}")
        return replace(
            work,
            turns=self.turn,
            cost_usd=self.cost_usd,
            transcript="\n\n".join(self._transcript(request)),
            activation=self.activation,
        )

    def _converse(self, request: Json) -> Work:
        job = self.job
        content = [_text(job.task)]
        while True:
            self.turn += 1
            last = self.turn >= job.max_turns or self.tokens >= self.client.settings.max_job_tokens
            if notice := job.notices.get(self.turn):
                _add(content, notice)
            if forced := last and job.force_answer:
                _add(content, LAST_TURN)
            reply, blocks = self._send(request, content)
            if not blocks and reply.message["stop_reason"] in _USABLE:
                # An empty reply is a quirk of the API, and takes none of the harness's turns.
                reply, blocks = self._send(request, [_text(_REMINDER)])

            activation = in_request(job, reply.sent, self.turn)
            self.activation = activation.proof
            if activation.missing:
                return Work("inactive", detail=activation.detail)
            stop = reply.message["stop_reason"]
            if stop not in _USABLE:
                return _unusable(stop, reply.message.get("stop_details"))
            if not blocks:
                return Work("malformed", detail="empty: the reply held nothing, twice")
            response = self._respond(blocks, paused=stop == "pause_turn", last=last)
            if isinstance(response, Work):
                return replace(response, forced=forced)
            content = response

    def _send(self, request: Json, content: list[Json]) -> tuple[Reply, list[Json]]:
        """The reply to one more message, and its blocks: none if it only thought."""
        self.messages.append({"role": "user", "content": content})
        reply = self.client.send({**request, "messages": self.messages}, self.job.key)
        self.cost_usd += reply.cost_usd
        self.tokens += _fresh_tokens(reply.message.get("usage") or {})
        blocks = _returnable(reply.message.get("content") or ())
        # The API takes no message back that is empty or that ends in thought.
        said = any(block["type"] in ("text", "tool_use") for block in blocks)
        if not said and reply.message["stop_reason"] in _USABLE:
            return reply, []
        self.messages.append({"role": "assistant", "content": blocks})
        return reply, blocks

    def _respond(self, blocks: list[Json], *, paused: bool, last: bool) -> Work | list[Json]:
        """How the job ends, or what to tell the model next."""
        calls = [block for block in blocks if block["type"] == "tool_use"]
        text = "\n".join(block["text"] for block in blocks if block["type"] == "text")
        submitted = next((call for call in calls if call["name"] == SUBMIT), None)
        if not submitted and (calls or paused):
            if last:
                limit = "turns" if self.turn >= self.job.max_turns else "tokens"
                return Work("timeout", detail=f"out of {limit} with no final answer")
            return [_result(call, *self._call(call)) for call in calls] or [_text("Continue.")]

        answer = (
            from_fields(self.job, submitted["input"]) if submitted else from_text(self.job, text)
        )
        if answer is None:
            fault = f"unparsable: the reply holds no `{next(iter(self.job.answer))}`"
        elif not (fault := (self.job.review(answer) if self.job.review else None) or ""):
            return Work("answered", answer)
        if last or self.repaired:
            return Work("malformed", answer or {}, detail=fault)
        self.repaired = True
        repair = f"Not accepted ({fault}). You have one more chance to call `{SUBMIT}`."
        return [_result(call, repair, failed=True) for call in calls] or [_text(repair)]

    def _call(self, call: Json) -> tuple[str, bool]:
        """What a tool says, and whether the call was at fault."""
        tool = next((tool for tool in self.job.tools if tool.name == call["name"]), None)
        if tool is None:
            return f"There is no tool named {call['name']}.", True
        if error := best_match(Draft202012Validator(tool.schema).iter_errors(call["input"])):
            return f"Bad arguments at {error.json_path}: {error.message[-500:]}", True
        output = tool.call(call["input"], self.turn)
        if len(output) > _TOOL_RESULT_CHARS:
            output = f"{output[:_TOOL_RESULT_CHARS]}\n[cut: {len(output)} characters in all]"
        return output.strip() or "(no output)", False

    def _transcript(self, request: Json) -> Iterator[str]:
        tools = ", ".join(tool["name"] for tool in request["tools"])
        yield f"[system: {request['model']}, with {tools}]\n{self.job.instructions}"
        for message in self.messages:
            for block in message["content"]:
                if block["type"] == "tool_use":
                    arguments = (f"{name}: {_shown(v)}" for name, v in block["input"].items())
                    yield "\n".join((f"[assistant calls {block['name']}]", *arguments))
                elif block["type"] == "tool_result":
                    yield f"[tool result]\n{block['content']}"
                elif block["type"] == "text":
                    yield f"[{message['role']}]\n{block['text']}"
                elif block.get("thinking"):
                    yield f"[assistant thinks]\n{block['thinking']}"


def _add(content: list[Json], text: str) -> None:
    """A block of text straight after a tool's result makes empty replies, so it goes inside."""
    if content[-1]["type"] == "tool_result":
        content[-1]["content"] += f"\n\n{text}"
    else:
        content.append(_text(text))


def _unusable(stop: str, details: Mapping[str, Any] | None) -> Work:
    work = _UNUSABLE.get(stop, Work("malformed", detail=f"stopped by {stop}"))
    why = [str(details[key]) for key in ("category", "explanation") if details and details.get(key)]
    return replace(work, detail=f"{work.detail} ({': '.join(why)})") if why else work


def _returnable(blocks: Any) -> list[Json]:
    return [
        {"type": block["type"], **{name: block.get(name, "") for name in fields}}
        for block in blocks
        if (fields := _RETURNED_FIELDS.get(block["type"]))
        and (block["type"] != "text" or block["text"].strip())
        and (block["type"] != "tool_use" or isinstance(block["input"], dict))
    ]


def _fresh_tokens(usage: Mapping[str, Any]) -> int:
    counts = ("input_tokens", "cache_creation_input_tokens", "output_tokens")
    return sum(usage.get(count) or 0 for count in counts)


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _result(call: Json, text: str, failed: bool) -> Json:
    return {"type": "tool_result", "tool_use_id": call["id"], "content": text, "is_error": failed}


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
