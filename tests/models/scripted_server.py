"""A server of both APIs on loopback that says what a script tells it to, and is as strict as they.

    with ScriptedServer([call("read", path="a.v"), call("submit", verilog="...")]) as server:
        agent = server.agent(tmp_path)

A script is a list of replies, or a function from a `Request` to a reply. The key must be in the
environment: `monkeypatch.setenv("ANTHROPIC_API_KEY", KEY)`. Leaving the block fails the test if
any request was one that the API would have refused.
"""

import hashlib
import json
import re
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from jsonschema import Draft202012Validator

from evoharness.agents.backends.account import Account
from evoharness.agents.backends.model import ModelAgent
from evoharness.agents.backends.settings import ModelSettings
from tests.models import chat_dialect

KEY = "sk-ant-scripted-0123456789"
# Dollars per million tokens: input, output, cache read. Stated here so that bills are independent.
PRICES = {
    "claude-sonnet-5-6": (2, 10, 0.1),
    "claude-opus-5-6": (4, 20, 0.2),
    "claude-haiku-5-5": (0.1, 0.5, 0.01),
    "house-model": (1, 3, 1),
}
PARAMETERS = {
    *("model", "max_tokens", "messages", "system", "tools", "tool_choice", "stream"),
    *("output_config", "cache_control", "metadata", "stop_sequences", "thinking"),
}
STREAM = {"content-type": "text/event-stream"}
BLOCK_FIELDS = {
    "text": {"text"},
    "thinking": {"thinking", "signature"},
    "tool_use": {"id", "name", "input"},
    "tool_result": {"tool_use_id", "content", "is_error"},
}


@dataclass(frozen=True)
class Reply:
    blocks: tuple = ()
    stop_reason: str = "end_turn"
    output_tokens: int | None = None
    fault: str | None = None
    """cut, dropped, overloaded or garbled in mid-stream; overloaded_at_start, before any content;
    bad_json in a tool call; dropped_at_end; hang_up; or pings, until the client leaves."""
    streamed: bool = True
    stop_details: dict | None = None

    def __add__(self, other):
        return replace(other, blocks=self.blocks + other.blocks)


@dataclass(frozen=True)
class Error:
    status: int
    """With 200, it is a stream's first event, unless `headers` give another content type."""
    type: str = "api_error"
    message: str = "Something went wrong."
    code: str | None = None
    headers: dict = field(default_factory=dict)
    body: str | None = None
    """Sent in place of the error."""


def say(text, **options):
    return Reply(({"type": "text", "text": text},), **options)


def call(tool, /, **arguments):
    """Replies add up: `call("a") + call("b")` makes both calls in one turn."""
    return Reply(({"type": "tool_use", "name": tool, "input": arguments},), "tool_use")


@dataclass(frozen=True)
class Request:
    body: dict

    @property
    def system(self):
        return "\n".join(block["text"] for block in self.body.get("system", ()))

    @property
    def tools(self):
        return [tool["name"] for tool in self.body.get("tools", ())]

    @property
    def answer_fields(self):
        return list(self.body["tools"][-1]["input_schema"]["properties"])

    @property
    def turn(self):
        return sum(message["role"] == "user" for message in self.body["messages"])

    @property
    def task(self):
        return self.body["messages"][0]["content"][0]["text"]

    @property
    def results(self):
        """What the tools said in this turn."""
        return [b["content"] for b in self.body["messages"][-1]["content"] if "tool_use_id" in b]

    @property
    def latest(self):
        """All the text of this turn, tool results included."""
        blocks = self.body["messages"][-1]["content"]
        return "\n".join(block.get("text") or block["content"] for block in blocks)

    @property
    def is_preflight(self):
        return self.body["max_tokens"] <= 16


class ScriptedServer:
    provider = "claude"
    """Of the agents that it makes. The fixture of that name sets it."""

    def __init__(self, script, *, script_preflight=False):
        replies = None if callable(script) else iter(script)
        self.script = script if replies is None else lambda _: next(replies)
        self.script_preflight = script_preflight
        self.requests = []
        """Those that reached the script."""
        self.faults = []
        self.billed_usd = 0.0
        self._cached = set()
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()
        assert not self.faults

    def settings(self, provider=None):
        """For the section `agent`."""
        if (provider or self.provider) == "claude":
            return {"name": "claude", "base_url": self.url}
        prices = {model: {"input": i, "output": o} for model, (i, o, _) in PRICES.items()}
        del prices["house-model"]
        named = {"name": "openai", "model": "claude-sonnet-5-6"}
        return named | {"base_url": f"{self.url}/v1", "prices": prices}

    def agent(self, folder, limit_usd=10.0, **settings):
        settings = ModelSettings(**{**self.settings(), "backoff_s": 0, **settings})
        return ModelAgent(settings, Account(folder, limit_usd, settings.replay))

    def respond(self, headers, body, chat):
        """An `Error`, or a reply with the message that it makes."""
        key = headers.get("x-api-key") or headers.get("authorization", "").removeprefix("Bearer ")
        if key != KEY:
            return Error(401, "authentication_error", f"invalid key: {key}")
        if body.get("model") not in PRICES:
            return Error(404, "not_found_error", f"model: {body.get('model')}")
        try:
            request = Request(body := chat_dialect.as_messages_body(body) if chat else body)
            check(body)
            if request.is_preflight and not self.script_preflight:
                reply = say("ready")
            else:
                self.requests.append(request)
                reply = self.script(request)
        except Exception as error:
            self.faults.append(repr(error))
            return Error(400, "invalid_request_error", repr(error))
        return reply if isinstance(reply, Error) else (reply, self._message(body, reply))

    def _message(self, body, reply):
        seed = _digest(body)[:16]
        blocks = [
            {**block, "id": f"toolu_{seed}{i}"} if block["type"] == "tool_use" else block
            for i, block in enumerate(reply.blocks)
        ]
        signature = _signature(body, body["messages"], blocks)
        blocks.insert(0, {"type": "thinking", "thinking": "Let me see.", "signature": signature})
        written = reply.output_tokens or _tokens(blocks)
        stop_reason = "max_tokens" if written > body["max_tokens"] else reply.stop_reason
        return {
            "id": f"msg_{seed}",
            "type": "message",
            "role": "assistant",
            "model": body["model"],
            "content": blocks,
            "stop_reason": stop_reason,
            "stop_sequence": None,
            "stop_details": reply.stop_details,
            "usage": self._bill(body, min(written, body["max_tokens"])),
        }

    def _bill(self, body, written):
        """Only the system prefix is cached here, and for an hour."""
        prefix = [body["model"], body.get("tools"), body.get("system")]
        marked = any("cache_control" in block for block in body.get("system", ()))
        cached = _tokens(prefix) if marked else 0
        fresh = _tokens(prefix) + _tokens(body["messages"]) - cached
        per_input, per_output, per_read = PRICES[body["model"]]
        with self._lock:
            read = cached if _digest(prefix) in self._cached else 0
            self._cached.add(_digest(prefix))
            paid = (fresh + 2 * (cached - read)) * per_input + read * per_read
            self.billed_usd += (paid + written * per_output) / 1e6
        return {
            "input_tokens": fresh,
            "output_tokens": written,
            "cache_read_input_tokens": read,
            "cache_creation_input_tokens": cached - read,
            "cache_creation": {
                "ephemeral_5m_input_tokens": 0,
                "ephemeral_1h_input_tokens": cached - read,
            },
        }


def check(body):
    """Raise `ValueError` at whatever the API answers with a 400."""

    def need(condition, complaint):
        if not condition:
            raise ValueError(complaint)

    need(body.keys() <= PARAMETERS, f"unknown or dropped parameters: {body.keys() - PARAMETERS}")
    need(1 <= body["max_tokens"] <= 128_000, "max_tokens is out of range")
    need(body.get("tool_choice", {}).get("type") not in ("any", "tool"), "a forced tool_choice")
    need("budget_tokens" not in body.get("thinking", {}), "a thinking budget")
    effort = body.get("output_config", {}).get("effort", "high")
    need(effort in ("low", "medium", "high", "xhigh", "max"), "an unknown effort")
    need(json.dumps(body).count('"cache_control":') <= 4, "over four cache breakpoints")
    need(all(block["text"].strip() for block in body.get("system", ())), "an empty system block")
    names = Request(body).tools
    need(len(set(names)) == len(names), "tool names must be unique")
    for tool in body.get("tools", ()):
        need(re.fullmatch(r"[\w-]{1,128}", tool["name"], re.ASCII), "a bad tool name")
        need(tool["input_schema"].get("type") == "object", "a tool's schema must be an object")
        need(not tool["input_schema"].keys() & {"anyOf", "oneOf", "allOf"}, "a top-level union")
        if body["messages"][1:] == []:
            Draft202012Validator.check_schema(tool["input_schema"])

    messages = body["messages"]
    need(messages[0]["role"] == "user", "the first message must be the user's")
    need(messages[-1]["role"] == "user", "prefill is not supported")
    open_calls = []
    for index, message in enumerate(messages):
        blocks = message["content"]
        need(blocks, "an empty message")
        for block in blocks:
            extra = block.keys() - BLOCK_FIELDS[block["type"]] - {"type", "cache_control"}
            need(not extra, f"extra inputs are not permitted: {extra}")
            need(block["type"] != "text" or block["text"].strip(), "an empty text block")
        results = [block["tool_use_id"] for block in blocks if block["type"] == "tool_result"]
        need(set(results) <= set(open_calls), "a tool result without its call")
        need(sorted(results) == sorted(open_calls), "a call without its one result")
        need(all("tool_use_id" in b for b in blocks[: len(results)]), "results must come first")
        open_calls = [block["id"] for block in blocks if block["type"] == "tool_use"]
        if message["role"] == "assistant":
            need(blocks[-1]["type"] != "thinking", "a message that ends in thinking")
            signature = _signature(body, messages[:index], blocks[1:])
            need(blocks[0].get("signature") == signature, "altered history")


def _signature(body, before, blocks):
    """Binds a thinking block to the system prompt, the tools, the earlier turns and its own."""
    kept = [block for block in blocks if block["type"] != "text" or block["text"].strip()]
    return _digest([body.get("system"), body.get("tools"), before, [b.get("id") for b in kept]])


def _digest(value):
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()


def _tokens(value):
    return len(json.dumps(value)) // 3


def _error_body(error):
    details = {"details": {"error_code": error.code}} if error.code else {}
    return {"type": "error", "error": {"type": error.type, "message": error.message, **details}}


def _events(message, fault):
    usage = {**message["usage"], "output_tokens": 1}
    opening = {**message, "content": [], "stop_reason": None, "usage": usage}
    yield {"type": "message_start", "message": opening | {"stop_details": None}}
    yield {"type": "ping"}
    for index, block in enumerate([] if fault == "overloaded_at_start" else message["content"]):
        if block["type"] == "thinking":
            empty = {"thinking": "", "signature": ""}
            deltas = [{"type": f"{name}_delta", name: block[name]} for name in empty]
        elif block["type"] == "text":
            empty = {"text": "", "citations": None}
            deltas = [
                {"type": "text_delta", "text": part} for part in chat_dialect.halves(block["text"])
            ]
        else:
            empty = {"input": {}, "caller": {"type": "direct"}}
            parts = chat_dialect.halves("{]" if fault == "bad_json" else json.dumps(block["input"]))
            deltas = [{"type": "input_json_delta", "partial_json": part} for part in parts]
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    if fault in ("overloaded", "overloaded_at_start"):
        yield _error_body(Error(200, "overloaded_error", "Overloaded"))
    elif fault not in ("cut", "dropped", "garbled"):
        delta = {name: message[name] for name in ("stop_reason", "stop_sequence", "stop_details")}
        usage = {"output_tokens": message["usage"]["output_tokens"]}
        yield {"type": "message_delta", "delta": delta, "usage": usage}
        yield {"type": "message_stop"}


def _stream(events):
    return "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        chat = self.path == "/v1/chat/completions"
        if self.path != "/v1/messages" and not chat:
            response = Error(404, "not_found_error", self.path)
        else:
            response = self.server.owner.respond(self.headers, body, chat)
        if isinstance(response, Error):
            error = chat_dialect.error_body(response) if chat else _error_body(response)
            text, headers = json.dumps(error), response.headers
            if response.status == 200 and "content-type" not in headers:
                text = chat_dialect.events([error]) if chat else _stream([{"type": "ping"}, error])
                headers = headers | STREAM
            self._send(response.status, text if response.body is None else response.body, headers)
            return
        reply, message = response

        def stream(fault):
            return chat_dialect.stream(message, fault) if chat else _stream(_events(message, fault))

        if not (reply.streamed and body.get("stream")):
            self._send(200, json.dumps(chat_dialect.completion(message) if chat else message), {})
        elif reply.fault == "pings":
            self._ping(stream(None), ": waiting\n\n" if chat else _stream([{"type": "ping"}]))
        elif reply.fault != "hang_up":
            text = stream(reply.fault)
            if reply.fault == "garbled":
                text += 'event: message_delta\ndata: {"type": "mess\n\n'
            promised = len(text) + (reply.fault in ("dropped", "dropped_at_end"))
            self._send(200, text, STREAM | {"content-length": promised})

    def _ping(self, text, ping):
        """A client that sits through all the pings gets the reply, and the test fails."""
        pings = [ping] * 600
        self._send(200, "", STREAM | {"content-length": len("".join(pings) + text)})
        with suppress(ConnectionError):
            for ping in pings:
                self.wfile.write(ping.encode())
                time.sleep(0.05)
            self.server.owner.faults.append("the client waited through every ping")
            self.wfile.write(text.encode())

    def _send(self, status, text, headers):
        self.send_response(status)
        standard = {"content-type": "application/json", "content-length": len(text)}
        for name, value in (standard | headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass
