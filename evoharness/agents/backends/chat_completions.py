"""The wire format of `/v1/chat/completions`: OpenAI, OpenRouter, vLLM, Ollama and the like."""

import json
import os
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

import openai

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

_DEFAULT_URL = "https://api.openai.com/v1"
_OPENAI_HOST = re.compile(r"https://([\w-]+\.)*openai\.(azure\.)?com(:\d+)?(/|$)")
_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_NO_KEY = "no-key-was-set"
_STOPS: dict[str, Stop] = {
    "stop": "done",
    "tool_calls": "done",
    "length": "truncated",
    "content_filter": "refused",
}
_THOUGHTS = ("reasoning_content", "reasoning", "reasoning_details")
"""Each server has its own name for them, and wants them back beside a tool call."""
_STREAMED_TEXTS = frozenset({"content", "refusal", "arguments", "text", "summary", *_THOUGHTS})


class ChatCompletions(Backend):
    package, api_name, reply_field = openai, "Chat Completions API", "choices"

    @property
    def _url(self) -> str:
        return self.settings.base_url or os.environ.get("OPENAI_BASE_URL") or _DEFAULT_URL

    @property
    def _limit_key(self) -> str:
        """OpenAI refuses the older name, and some other servers ignore the newer."""
        return "max_completion_tokens" if _OPENAI_HOST.match(self._url) else "max_tokens"

    def price(self, model: str) -> Price:
        return Price.of(model, self.settings.prices, provider_api_url=self._url)

    def body(self, request: Request) -> Json:
        system = [{"role": "system", "content": request.instructions}]
        functions = (
            {"name": tool.name, "description": tool.description, "parameters": tool.schema}
            for tool in request.tools
        )
        return {
            "model": request.model,
            self._limit_key: request.max_tokens,
            "tools": [{"type": "function", "function": function} for function in functions],
            "messages": [
                *(system if request.instructions.strip() else ()),
                *(message for turn in request.turns for message in _messages(turn)),
            ],
            **({"reasoning_effort": request.effort} if request.effort else {}),
        }

    def request_of(self, body: Json) -> Request:
        functions, messages = (tool["function"] for tool in body["tools"]), body["messages"]
        return Request(
            body["model"],
            body.get("max_tokens") or body["max_completion_tokens"],
            "\n".join(m["content"] for m in messages if m["role"] == "system"),
            [ToolSpec(f["name"], f["description"], f["parameters"]) for f in functions],
            body.get("reasoning_effort"),
            [_prompt(message) for message in messages if message["role"] in ("user", "tool")],
        )

    def reply_of(self, message: Json) -> Reply | None:
        choice = message["choices"][0]
        if (reason := choice.get("finish_reason")) in (None, "", "error"):
            return None
        said, stop = choice.get("message") or {}, _STOPS.get(reason, "other")
        made = [
            {**call, "id": call.get("id") or f"call_{number}", "type": "function"}
            for number, call in enumerate(said.get("tool_calls") or ())
        ]
        calls = list(filter(None, map(_call, made)))
        if stop == "done" and (said.get("refusal") or len(calls) < len(made)):
            stop = "refused" if said.get("refusal") else "unparsable"
        thoughts = {name: said[name] for name in _THOUGHTS if said.get(name)}
        returned = {"role": "assistant", "content": said.get("content") or "", **thoughts}
        if made:
            returned["tool_calls"] = [_returned(call) for call in made]
        billed = (message.get("usage") or {}).get("cost")
        return Reply(
            stop,
            returned["content"].strip(),
            calls,
            next((thought for thought in thoughts.values() if isinstance(thought, str)), ""),
            said.get("refusal") or ("" if reason in _STOPS else reason),
            usage_of(message, "openai", "chat"),
            billed if isinstance(billed, int | float) else 0.0,
            returned,
        )

    def _client(self, **options: Any) -> Sdk:
        # OpenAI's key is not for whatever other host a setting names.
        given = self.settings.base_url
        is_trusted = not given or _OPENAI_HOST.match(given) or urlsplit(given).hostname in _LOOPBACK
        own = os.environ.get("OPENAI_API_KEY", "").strip() if is_trusted else ""
        key = self.settings.named_key() or own
        if not key and self._url == _DEFAULT_URL:
            raise FatalError("Set OPENAI_API_KEY, or give agent.base_url for a server of your own.")
        return openai.OpenAI(api_key=key or _NO_KEY, **options)

    def _stream(self, sdk: Sdk, body: Json) -> Any:
        return sdk.chat.completions.create(
            **body, stream=True, stream_options={"include_usage": True}
        )

    def _collect(self, stream: Any, bill: Bill) -> Json:
        message: Json = {}
        for event in stream:
            chunk, bill.usage = event.to_dict(mode="json", warnings=False), None
            choice = message.setdefault("choices", [{"message": {}}])[0]
            for part in chunk.get("choices") or ():
                _merge(choice["message"], part.get("delta") or {})
                choice["finish_reason"] = part.get("finish_reason") or choice.get("finish_reason")
            message["usage"] = chunk.get("usage") or message.get("usage")
        return message


def _messages(turn: Prompt | Reply) -> Iterator[Json]:
    if isinstance(turn, Reply):
        yield turn.returned
        return
    for result in turn.results:
        yield {"role": "tool", "tool_call_id": result.call_id, "content": result.text}
    if turn.texts:
        yield {"role": "user", "content": "\n\n".join(turn.texts)}


def _prompt(message: Json) -> Prompt:
    if message["role"] == "tool":
        return Prompt(results=(ToolResult(message["tool_call_id"], message["content"]),))
    return Prompt(texts=(message["content"],))


def _call(made: Json) -> Call | None:
    """None if its arguments are no JSON object."""
    try:
        text = json.dumps(json.loads(_arguments(made), strict=False), ensure_ascii=False)
    except (ValueError, RecursionError):
        return None
    # An escape in this inner JSON can be half of a surrogate pair too.
    arguments = json.loads(text.encode(errors="replace"))
    name = made["function"].get("name", "")
    return Call(made["id"], name, arguments) if isinstance(arguments, dict) else None


def _arguments(made: Json) -> str:
    given = made["function"].get("arguments") or "{}"
    return given if isinstance(given, str) else json.dumps(given)


def _returned(made: Json) -> Json:
    function = {"name": made["function"].get("name", ""), "arguments": _arguments(made)}
    return {key: value for key, value in made.items() if key != "index"} | {"function": function}


def _merge(whole: Json, delta: Json) -> None:
    """The SDK's own merger also joins the names and ids that some servers repeat in each chunk."""
    for key, value in delta.items():
        if isinstance(value, dict):
            _merge(whole.setdefault(key, {}), value)
        elif isinstance(value, list):
            items = whole.setdefault(key, [])
            for part in value:
                if not (same := next((i for i in items[::-1] if _continues(part, i)), None)):
                    items.append(same := {})
                _merge(same, part)
        elif key in _STREAMED_TEXTS and isinstance(value, str):
            whole[key] = whole.get(key, "") + value
        elif value not in (None, ""):
            whole[key] = value


def _continues(part: Json, item: Json) -> bool:
    """Some servers give every call the index 0, or none."""
    return all(part.get(key) in (None, "", item.get(key)) for key in ("index", "id", "type"))
