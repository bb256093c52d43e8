"""One try at one request through the SDK, and what each way of failing means."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz
from functools import partial
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import MessageStream

from evoharness.agents.backends.errors import FatalError, ProviderError, TooLong
from evoharness.agents.backends.settings import ClaudeSettings
from evoharness.runs.trial import in_background

Json = dict[str, Any]

UNPARSABLE = "unparsable_tool_call"
"""Our own stop reason, for a reply that the SDK gave up on. Its usage is not known."""

_IDLE_S = 300.0
_GARBLED = (httpx2.HTTPError, ValueError, IndexError)
_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
"""Of the errors that another try would only repeat."""
_NO_CREDIT = re.compile(r"credit balance|usage limit|spend limit", re.IGNORECASE)
_TOO_LONG = re.compile(r"too long|context (size|window|length)", re.IGNORECASE)


@dataclass(frozen=True)
class Reply:
    sent: Json
    """The body of the request as it went over the wire."""
    message: Json
    cost_usd: float = 0.0
    """What it cost when it first arrived. The client fills it in."""


@dataclass(frozen=True)
class Failure:
    error: Exception
    """What to raise if this try is the last."""
    transient: bool = False
    usage: Json | None = field(default_factory=dict)
    """The tokens that may be billed all the same; None if there is no telling."""
    retry_after_s: float | None = None
    unreachable: bool = False
    """Whether nothing answered, or something other than the API."""

    @property
    def is_busy(self) -> bool:
        """Whether the API itself asked for another try, at a known cost."""
        return self.transient and not self.unreachable and self.usage is not None


def open_sdk(settings: ClaudeSettings) -> anthropic.Anthropic:
    try:
        sdk = anthropic.Anthropic(
            base_url=settings.base_url,
            # Every try needs a reservation of its own, so the SDK must not add any.
            max_retries=0,
            timeout=anthropic.Timeout(min(_IDLE_S, settings.deadline_s), connect=10.0),
        )
    except (anthropic.AnthropicError, httpx2.InvalidURL) as error:
        raise FatalError(f"Cannot set up the Anthropic client: {error}") from None
    if not (sdk.api_key or sdk.auth_token or sdk.credentials):
        raise FatalError(
            "agent=claude needs a key: set ANTHROPIC_API_KEY (to any text, for a local server "
            "that checks none)."
        )
    return sdk


def exchange(
    sdk: anthropic.Anthropic, request: Mapping[str, Any], deadline_s: float
) -> Reply | Failure:
    """Close `sdk` afterwards: that is what ends a stream which ran past its deadline."""
    # The SDK's timeout is for each read, and it hides the pings that keep a read alive.
    try:
        return in_background(partial(_exchange, sdk, request)).result(deadline_s)
    except TimeoutError:
        late = ProviderError(f"no whole reply within agent.deadline_s={deadline_s:g}")
        return Failure(late, transient=True, usage=None)


def _exchange(sdk: anthropic.Anthropic, request: Mapping[str, Any]) -> Reply | Failure:
    try:
        with sdk.messages.stream(**request) as stream:
            result, response = _read(sdk, stream), stream.response
    except anthropic.APIStatusError as error:
        result, response = _status_failure(sdk, error), error.response
    except anthropic.APIConnectionError as error:
        return _connection_failure(sdk, error)
    except anthropic.AnthropicError as error:
        return Failure(FatalError(f"Cannot sign in to the API: {_without_key(sdk, error)}"))
    except _GARBLED as error:
        return _garbled(sdk, error)
    if isinstance(result, Reply):
        return result
    advice = response.headers.get("x-should-retry")
    transient = advice == "true" or (result.transient and advice != "false")
    return replace(result, transient=transient, retry_after_s=_retry_after_s(response.headers))


def _read(sdk: anthropic.Anthropic, stream: MessageStream[None]) -> Reply | Failure:
    response, started = stream.response, False
    # An error event is billed for nothing before the message starts, and then for its input.
    # Once content has begun, hidden thinking may have used any number of tokens.
    usage: Json | None = {}
    try:
        if response.headers.get("content-type", "").startswith("application/json"):
            # Some gateways answer in one piece whatever was asked.
            message = dict(json.loads(response.read()))
            if message.get("error"):
                raise anthropic.APIStatusError(str(message), response=response, body=message)
            if "stop_reason" not in message:
                return _not_a_reply(sdk, response, None if "usage" in message else {})
        else:
            for event in stream:
                started, usage = True, None
                if event.type == "message_start":
                    usage = _as_json(event.message).get("usage")
                if event.type == "message_stop":
                    break
            if not started:
                return _not_a_reply(sdk, response, {})
            message = _as_json(stream.current_message_snapshot)
    except anthropic.APIStatusError as error:
        return replace(_status_failure(sdk, error), usage=usage)
    except anthropic.APIConnectionError as error:
        return _connection_failure(sdk, error)
    except _GARBLED as error:
        if "tool parameter JSON" not in str(error):
            return _garbled(sdk, error)
        message = {"content": [], "stop_reason": UNPARSABLE}
    if message.get("stop_reason") is None:
        return Failure(ProviderError("the reply was cut short"), transient=True, usage=None)
    # JSON can carry half of a surrogate pair, which no file and no later request can.
    encoded = json.dumps(message, ensure_ascii=False).encode(errors="replace")
    return Reply(json.loads(response.request.content), json.loads(encoded))


def _as_json(message: anthropic.types.Message) -> Json:
    return message.to_dict(mode="json", warnings=False)


def _status_failure(sdk: anthropic.Anthropic, error: anthropic.APIStatusError) -> Failure:
    status, text = error.status_code, _without_key(sdk, error.message)
    if status == 200:
        # An error inside a stream has the status of the stream, and only its type says more.
        status = _STATUS_OF_TYPE.get(str(error.type), 500)
    if (
        status == 402
        or error.type == "billing_error"
        or (error.error_code or "").endswith("spend_limit_reached")
        or (status == 400 and _NO_CREDIT.search(text))
    ):
        return Failure(FatalError(f"The API account is out of credit: {text}"))
    if status in (401, 403) or error.error_code == "organization_on_hold":
        return Failure(FatalError(f"The API refused the key: {text}"))
    if status == 404:
        return Failure(FatalError(f"The API knows no such model, or base_url is wrong: {text}"))
    if status == 413 or (status == 400 and _TOO_LONG.search(text)):
        return Failure(TooLong(text))
    return Failure(ProviderError(text), transient=status in (408, 409, 429) or status >= 500)


def _connection_failure(sdk: anthropic.Anthropic, error: anthropic.APIConnectionError) -> Failure:
    cause = error.__cause__
    unsent = cause is None or isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
    text = _without_key(sdk, f"no reply from {sdk.base_url}: {cause or error}")
    return Failure(ProviderError(text), True, usage={} if unsent else None, unreachable=unsent)


def _not_a_reply(
    sdk: anthropic.Anthropic, response: httpx2.Response, usage: Json | None
) -> Failure:
    kind = response.headers.get("content-type", "with no content type")
    text = f"what {sdk.base_url} sent ({kind}) is no reply of the Messages API. Is base_url right?"
    return Failure(ProviderError(_without_key(sdk, text)), True, usage, unreachable=True)


def _garbled(sdk: anthropic.Anthropic, error: Exception) -> Failure:
    cause = ProviderError(f"the reply was garbled: {_without_key(sdk, error)}")
    return Failure(cause, transient=True, usage=None)


def _retry_after_s(headers: httpx2.Headers) -> float | None:
    """The wait that the server names, in any of the forms that the SDK reads."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit_s
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None


def _without_key(sdk: anthropic.Anthropic, complaint: object) -> str:
    """Servers quote the key back in their complaints."""
    key, text = (sdk.api_key or sdk.auth_token or "").strip(), str(complaint)
    return (re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", text) if key else text)[:1000]
