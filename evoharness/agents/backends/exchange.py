"""One try at one request through the SDK, and what each way of failing means."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import anthropic
import httpx2
from anthropic.lib.streaming import MessageStream

from evoharness.agents.backends.errors import FatalError, ProviderError, TooLong
from evoharness.agents.backends.settings import ClaudeSettings

Json = dict[str, Any]

UNPARSABLE = "unparsable_tool_call"
"""Our own stop reason, for a reply that the SDK gave up on. Its usage is not known."""

_IDLE_S = 300.0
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
    maybe_billed: bool = False
    retry_after_s: float | None = None
    unreachable: bool = False


def longest_s(settings: ClaudeSettings) -> float:
    """A try is over by then: the deadline is noticed at the next event, or when none comes."""
    return settings.deadline_s + 2 * _IDLE_S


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
    def told(text: object) -> str:
        """Servers quote the key back in their complaints."""
        key = (sdk.api_key or sdk.auth_token or "").strip()
        return (
            re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", "[key]", str(text)) if key else str(text)
        )[:1000]

    try:
        with sdk.messages.stream(**request) as stream:
            message = _read(stream, time.monotonic() + deadline_s)
            sent = json.loads(stream.response.request.content)
    except anthropic.APIStatusError as error:
        return _status_failure(error, told(error.message))
    except anthropic.APIConnectionError as error:
        unsent = error.__cause__ is None or isinstance(
            error.__cause__, httpx2.ConnectError | httpx2.ConnectTimeout
        )
        cause = ProviderError(told(f"no reply from {sdk.base_url}: {error.__cause__ or error}"))
        return Failure(cause, transient=True, maybe_billed=not unsent, unreachable=unsent)
    except anthropic.AnthropicError as error:
        return Failure(FatalError(f"Cannot sign in to the API: {told(error)}"))
    except (httpx2.HTTPError, ValueError, IndexError) as error:
        cause = ProviderError(f"the reply was garbled: {told(error)}")
        return Failure(cause, transient=True, maybe_billed=True)
    if message.get("stop_reason") is None:
        return Failure(ProviderError("the reply was cut short"), transient=True, maybe_billed=True)
    # JSON can carry half of a surrogate pair, which no file and no later request can.
    return Reply(sent, json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace")))


def _read(stream: MessageStream[None], until: float) -> Json:
    """The message as far as it came. Without a stop reason it is incomplete."""
    if stream.response.headers.get("content-type", "").startswith("application/json"):
        # Some gateways answer in one piece whatever was asked.
        return dict(json.loads(stream.response.read()))
    started = False
    try:
        for event in stream:
            started = started or event.type == "message_start"
            if time.monotonic() > until:
                break
    except ValueError as error:
        if "tool parameter JSON" not in str(error):
            raise
        return {"content": [], "stop_reason": UNPARSABLE}
    return stream.current_message_snapshot.to_dict(mode="json", warnings=False) if started else {}


def _status_failure(error: anthropic.APIStatusError, text: str) -> Failure:
    status = error.status_code
    # An error inside a stream has the status 200 of the stream, and only its type says more.
    billed = status == 200
    if (
        status == 402
        or error.type == "billing_error"
        or (error.error_code or "").endswith("spend_limit_reached")
        or (status == 400 and _NO_CREDIT.search(text))
    ):
        return Failure(FatalError(f"The API account is out of credit: {text}"), maybe_billed=billed)
    if status in (401, 403) or error.error_code == "organization_on_hold":
        return Failure(FatalError(f"The API refused the key: {text}"))
    if status == 404:
        return Failure(FatalError(f"The API knows no such model, or base_url is wrong: {text}"))
    if status == 413 or (status == 400 and _TOO_LONG.search(text)):
        return Failure(TooLong(text))
    retry_after = error.response.headers.get("retry-after", "")
    return Failure(
        ProviderError(text),
        transient=status in (200, 408, 409, 429) or status >= 500,
        maybe_billed=billed,
        retry_after_s=float(retry_after) if re.fullmatch(r"\d+(\.\d+)?", retry_after) else None,
    )
