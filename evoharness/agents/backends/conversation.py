"""The loop of one job with a model. The list of turns only ever grows."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from evoharness.agents.backends.activation import Activation, in_request
from evoharness.agents.backends.answers import SUBMIT, answer_tool, from_fields, from_text
from evoharness.agents.backends.client import Client
from evoharness.agents.backends.errors import ProviderError, TooLong
from evoharness.agents.backends.harness.hooks import HookFailed, Hooks
from evoharness.agents.backends.job import Job, ToolFault, Work
from evoharness.agents.backends.messages import Call, Prompt, Reply, Request, ToolResult, ToolSpec
from evoharness.agents.backends.settings import ModelSettings

LAST_TURN = f"This is your last turn. Call `{SUBMIT}` now with your final answer."

_REMINDER = f"Your reply was empty. Go on, and give your final answer by calling `{SUBMIT}`."
_TOOL_RESULT_CHARS = 60_000
_UNUSABLE = {
    "truncated": Work("malformed", detail="truncated: the reply reached max_tokens"),
    "refused": Work("malformed", detail="refusal: the model declined to answer"),
    "unparsable": Work("malformed", detail="unparsable: a tool call was not JSON"),
    "full": Work("timeout", detail="the context window is full"),
    "other": Work("malformed", detail="the reply was stopped"),
}


def opening_request(job: Job, settings: ModelSettings) -> Request:
    """Everything but the turns. It must not change between them."""
    tools = [ToolSpec(tool.name, tool.description, tool.schema) for tool in job.tools]
    model = job.model if job.model in settings.choices else settings.model
    return Request(
        model, settings.max_tokens, job.instructions, [*tools, answer_tool(job)], job.effort
    )


@dataclass
class Conversation:
    job: Job
    client: Client
    hooks: Hooks
    turns: list[Prompt | Reply] = field(default_factory=list)
    turn: int = 0
    tokens: int = 0
    cost_usd: float = 0.0
    activation: Activation | None = None
    repaired: bool = False

    def run(self) -> Work:
        request = opening_request(self.job, self.client.settings)
        try:
            work = self._converse(request)
        except ProviderError as error:
            work = Work("provider_error", detail=str(error))
        except TooLong as error:
            work = Work("timeout", detail=f"the context window is full: {error}")
        except HookFailed as error:
            work = Work("malformed", detail=str(error))
        return replace(
            work,
            turns=self.turn,
            cost_usd=self.cost_usd,
            transcript="\n\n".join([*self._transcript(request), *self.hooks.log]),
            activation=self.activation.proof(self.hooks.counts()) if self.activation else "",
        )

    def _converse(self, request: Request) -> Work:
        job, prompt = self.job, Prompt(texts=(self.job.task,))
        while True:
            self.turn += 1
            effect = self.hooks.run("before_turn", self.turn)
            limit = self._limit() or "turns, by a hook," * effect.force_answer
            forced = bool(limit) and (job.force_answer or effect.force_answer)
            for text in (job.notices.get(self.turn, ""), effect.message, LAST_TURN * forced):
                prompt = _with_text(prompt, text)
            reply = self._send(request, prompt)
            if _is_empty(reply):
                # An empty reply is a quirk of the API, and takes none of the harness's turns.
                reply = self._send(request, Prompt(texts=(_REMINDER,)))

            if self.activation and self.activation.missing:
                return Work("inactive", detail=self.activation.detail)
            if work := _UNUSABLE.get(reply.stop):
                return replace(work, detail=f"{work.detail} ({reply.why})") if reply.why else work
            if _is_empty(reply):
                return Work("malformed", detail="empty: the reply held nothing, twice")
            response = self._respond(reply, limit)
            if isinstance(response, Work):
                return replace(response, forced=forced)
            prompt = response

    def _limit(self) -> str:
        """What the job has run out of, if this turn is its last."""
        if self.turn >= self.job.max_turns:
            return "turns"
        return "tokens" if self.tokens >= self.client.settings.max_job_tokens else ""

    def _send(self, request: Request, prompt: Prompt) -> Reply:
        self.turns.append(prompt)
        paid = self.client.send(replace(request, turns=self.turns), self.job.key)
        self.cost_usd += paid.cost_usd
        self.activation = in_request(self.job, paid.sent, self.turn)
        if usage := paid.reply.usage:
            fresh = int(usage.input_tokens or 0) - int(usage.cache_read_tokens or 0)
            self.tokens += fresh + int(usage.output_tokens or 0)
        # No API takes a message back that is empty or that ends in thought.
        if not _is_empty(paid.reply):
            self.turns.append(paid.reply)
        return paid.reply

    def _respond(self, reply: Reply, limit: str) -> Work | Prompt:
        """How the job ends, or what to tell the model next."""
        calls = reply.calls
        submitted = next((call for call in calls if call.name == SUBMIT), None)
        if not submitted and (calls or reply.stop == "paused"):
            if limit:
                return Work("timeout", detail=f"out of {limit} with no final answer")
            return Prompt(tuple(map(self._call, calls))) if calls else Prompt(texts=("Continue.",))

        # A model may make its last edits in the turn in which it submits them.
        editing = {tool.name for tool in self.job.tools if tool.changes_answer}
        edits = {call.id: self._call(call) for call in calls if call.name in editing}
        job = self.job
        answer = from_fields(job, submitted.arguments) if submitted else from_text(job, reply.text)
        if failed := next((result for result in edits.values() if result.failed), None):
            fault = f"a call beside it failed: {failed.text}"
        elif answer is None:
            fault = f"unparsable: the reply holds no `{next(iter(job.answer))}`"
        else:
            effect = self.hooks.run("before_answer", self.turn, answer=answer)
            answer |= {name: text for name, text in effect.answer.items() if name in job.answer}
            if not (fault := effect.refuse or (job.review(answer) if job.review else None) or ""):
                return Work("answered", answer)
        if limit or self.repaired:
            return Work("malformed", answer or {}, detail=fault)
        self.repaired = True
        return _repair(calls, edits, fault)

    def _call(self, call: Call) -> ToolResult:
        hooks, facts = self.hooks, {"tool": call.name, "arguments": call.arguments}
        before = hooks.run("before_tool", self.turn, **facts)
        arguments = facts["arguments"] = before.arguments or call.arguments
        text, failed = (before.refuse, True) if before.refuse else self._use(call.name, arguments)
        if not before.refuse:
            after = hooks.run("after_tool", self.turn, **facts, result=text)
            text = text if after.result is None else after.result
        if len(text) > _TOOL_RESULT_CHARS:
            text = f"{text[:_TOOL_RESULT_CHARS]}\n[cut: {len(text)} characters in all]"
        hooks.history.append({"turn": self.turn, **facts, "result": text})
        return ToolResult(call.id, text.strip() or "(no output)", failed)

    def _use(self, name: str, arguments: Mapping[str, Any]) -> tuple[str, bool]:
        """What a tool says, and whether the call was at fault."""
        tool = next((tool for tool in self.job.tools if tool.name == name), None)
        if tool is None:
            return f"There is no tool named {name}.", True
        if error := best_match(Draft202012Validator(tool.schema).iter_errors(arguments)):
            return f"Bad arguments at {error.json_path}: {error.message[-500:]}", True
        try:
            return tool.call(arguments, self.turn), False
        except ToolFault as fault:
            return str(fault), True

    def _transcript(self, request: Request) -> Iterator[str]:
        tools = ", ".join(tool.name for tool in request.tools)
        yield f"[system: {request.model}, with {tools}]\n{self.job.instructions}"
        for turn in self.turns:
            if isinstance(turn, Prompt):
                yield from (f"[tool result]\n{result.text}" for result in turn.results)
                yield from (f"[user]\n{text}" for text in turn.texts)
                continue
            said = {"assistant thinks": turn.thinking, "assistant": turn.text}
            yield from (f"[{who}]\n{text}" for who, text in said.items() if text)
            for call in turn.calls:
                arguments = (f"{name}: {_shown(value)}" for name, value in call.arguments.items())
                yield "\n".join((f"[assistant calls {call.name}]", *arguments))


def _is_empty(reply: Reply) -> bool:
    return reply.stop not in _UNUSABLE and not (reply.text or reply.calls)


def _with_text(prompt: Prompt, text: str) -> Prompt:
    """A text of its own straight after a tool's result makes empty replies, so it goes inside."""
    if not text.strip():
        return prompt
    if not prompt.results:
        return Prompt(texts=(*prompt.texts, text))
    *earlier, last = prompt.results
    return Prompt((*earlier, replace(last, text=f"{last.text}\n\n{text}")))


def _repair(calls: Sequence[Call], made: Mapping[str, ToolResult], fault: str) -> Prompt:
    text = f"Not accepted ({fault}). You have one more chance to call `{SUBMIT}`."
    results = tuple(made.get(call.id) or ToolResult(call.id, text, failed=True) for call in calls)
    return Prompt(results) if results else Prompt(texts=(text,))


def _shown(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value)
