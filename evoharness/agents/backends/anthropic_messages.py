"""The wire format of Anthropic's Messages API, `/v1/messages`."""

from typing import Any

import anthropic
from anthropic.lib.streaming import MessageStream

from evoharness.agents.backends.backend import Backend, Bill, Sdk
from evoharness.agents.backends.errors import FatalError
from evoharness.agents.backends.messages import (
    Call,
    Json,
    Prompt,
    Reply,
    Request,
    Stop,
    ToolResult,
    ToolSpec,
)
from evoharness.agents.backends.prices import Price, usage_of

_UNPARSABLE = "unparsable_tool_call"
"""Our own stop reason, for a reply that the SDK gave up on. Its usage is not known."""
_STOPS: dict[str, Stop] = {
    "end_turn": "done",
    "tool_use": "done",
    "stop_sequence": "done",
    "pause_turn": "paused",
    "max_tokens": "truncated",
    "refusal": "refused",
    "model_context_window_exceeded": "full",
    _UNPARSABLE: "unparsable",
}
# The API wants these blocks back as it sent them; the SDK adds fields that it would refuse.
_RETURNED_FIELDS = {
    "text": ("text",),
    "tool_use": ("id", "name", "input"),
    "thinking": ("thinking", "signature"),
    "redacted_thinking": ("data",),
}


class AnthropicMessages(Backend):
    package, api_name, reply_field = anthropic, "Messages API", "stop_reason"

    def price(self, model: str) -> Price:
        return Price.of(model, self.settings.prices, provider_id="anthropic")

    def body(self, request: Request) -> Json:
        body: Json = {
            "model": request.model,
            "max_tokens": request.max_tokens,
            "tools": [
                {"name": tool.name, "description": tool.description, "input_schema": tool.schema}
                for tool in request.tools
            ],
            "messages": [
                turn.returned if isinstance(turn, Reply) else _message(turn)
                for turn in request.turns
            ],
        }
        if request.instructions.strip():
            # An hour, since a place-and-route between two attempts outlasts the five-minute cache.
            cached = {"type": "ephemeral", "ttl": "1h"}
            body["system"] = [{**_text(request.instructions), "cache_control": cached}]
        if len(request.tools) > 1:
            # Writing to the cache costs extra, which only a second turn earns back.
            body["cache_control"] = {"type": "ephemeral"}
        if request.effort:
            body["output_config"] = {"effort": request.effort}
        return body

    def request_of(self, body: Json) -> Request:
        return Request(
            body["model"],
            body["max_tokens"],
            "\n".join(block["text"] for block in body.get("system", ())),
            [ToolSpec(t["name"], t["description"], t["input_schema"]) for t in body["tools"]],
            body.get("output_config", {}).get("effort"),
            [_prompt(m["content"]) for m in body["messages"] if m["role"] == "user"],
        )

    def reply_of(self, message: Json) -> Reply | None:
        if (reason := message.get("stop_reason")) is None:
            return None
        blocks = [
            {"type": block["type"], **{name: block.get(name, "") for name in fields}}
            for block in message.get("content") or ()
            if (fields := _RETURNED_FIELDS.get(block["type"]))
            and (block["type"] != "text" or block["text"].strip())
            and (block["type"] != "tool_use" or isinstance(block["input"], dict))
        ]
        details = message.get("stop_details") or {}
        why = [str(details[key]) for key in ("category", "explanation") if details.get(key)]
        return Reply(
            _STOPS.get(reason, "other"),
            "\n".join(block["text"] for block in blocks if block["type"] == "text"),
            [Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"],
            "\n".join(block["thinking"] for block in blocks if block["type"] == "thinking"),
            ": ".join(why if reason in _STOPS else [reason, *why]),
            usage_of(message, "anthropic"),
            returned={"role": "assistant", "content": blocks},
        )

    def _client(self, **options: Any) -> Sdk:
        sdk = anthropic.Anthropic(api_key=self.settings.named_key(), **options)
        if not (sdk.api_key or sdk.auth_token or sdk.credentials):
            raise FatalError(
                "Claude needs a key: set ANTHROPIC_API_KEY (to any text, for a local server that "
                "checks none)."
            )
        return sdk

    def _stream(self, sdk: Sdk, body: Json) -> Any:
        return sdk.messages.stream(**body)

    def _collect(self, stream: MessageStream[None], bill: Bill) -> Json:
        started = False
        try:
            for event in stream:
                # Once content has begun, hidden thinking may have used any number of tokens.
                started, bill.usage = True, None
                if event.type == "message_start":
                    bill.usage = usage_of(_as_json(event.message), "anthropic")
                if event.type == "message_stop":
                    break
        except ValueError as error:
            if "tool parameter JSON" not in str(error):
                raise
            return {"content": [], "stop_reason": _UNPARSABLE}
        return _as_json(stream.current_message_snapshot) if started else {}


def _message(prompt: Prompt) -> Json:
    results = (
        {"type": "tool_result", "tool_use_id": r.call_id, "content": r.text, "is_error": r.failed}
        for r in prompt.results
    )
    return {"role": "user", "content": [*results, *map(_text, prompt.texts)]}


def _prompt(blocks: list[Json]) -> Prompt:
    return Prompt(
        tuple(ToolResult(b["tool_use_id"], b["content"]) for b in blocks if "tool_use_id" in b),
        tuple(block["text"] for block in blocks if block["type"] == "text"),
    )


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


def _as_json(message: anthropic.types.Message) -> Json:
    return message.to_dict(mode="json", warnings=False)
