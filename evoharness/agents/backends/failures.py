"""What each way in which a request can fail means, for any provider."""

import json
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from email.utils import mktime_tz, parsedate_tz

from genai_prices import Usage

from evoharness.agents.backends.errors import FatalError, ProviderError, TooLong

_STATUS_OF_TYPE = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
}
"""Of the errors that another try would only repeat."""
_NO_CREDIT_CODE = re.compile(r"billing_error|spend_limit_reached|insufficient_quota")
_NO_CREDIT = re.compile(r"credit balance|usage limit|spend limit", re.IGNORECASE)
_TOO_LONG = re.compile(r"too long|context[ _](size|window|length)", re.IGNORECASE)
_SHOWN_CHARS = 1000


@dataclass(frozen=True)
class Failure:
    error: Exception
    """What to raise if this try is the last."""
    transient: bool = False
    usage: Usage | None = field(default_factory=Usage)
    """The tokens that may be billed all the same; None if there is no telling."""
    retry_after_s: float | None = None
    unreachable: bool = False
    """Whether nothing answered, or something other than the API."""

    @property
    def is_busy(self) -> bool:
        """Whether the API itself asked for another try, at a known cost."""
        return self.transient and not self.unreachable and self.usage is not None


def refusal(status: int, body: object) -> Failure:
    """An error that the server reported, with its HTTP status or inside a stream."""
    error = body.get("error", body) if isinstance(body, dict) else body
    fields = error if isinstance(error, dict) else {}
    if status == 200:
        # An error inside a stream has the status of the stream, and only its fields say more.
        code = str(fields.get("code"))
        status = int(code) if code.isdigit() else _STATUS_OF_TYPE.get(str(fields.get("type")), 500)
    text = f"{status}: {json.dumps(error, ensure_ascii=False) if fields else error}"
    if status == 402 or _NO_CREDIT_CODE.search(text) or (status == 400 and _NO_CREDIT.search(text)):
        return Failure(FatalError(f"The API account is out of credit: {text}"))
    if status in (401, 403) or "organization_on_hold" in text:
        return Failure(FatalError(f"The API refused the key: {text}"))
    if status == 404:
        return Failure(FatalError(f"The API knows no such model, or base_url is wrong: {text}"))
    if status == 413 or (status == 400 and _TOO_LONG.search(text)):
        return Failure(TooLong(text))
    return Failure(ProviderError(text), transient=status in (408, 409, 429) or status >= 500)


def with_advice(failure: Failure, headers: Mapping[str, str]) -> Failure:
    advice = headers.get("x-should-retry")
    transient = advice == "true" or (failure.transient and advice != "false")
    return replace(failure, transient=transient, retry_after_s=_retry_after_s(headers))


def redacted(failure: Failure, key: str) -> Failure:
    """Servers quote the key back in their complaints."""
    text = str(failure.error)
    if key.strip():
        text = re.sub(rf"(?<!\w){re.escape(key.strip())}(?!\w)", "[key]", text)
    return replace(failure, error=type(failure.error)(text[:_SHOWN_CHARS]))


def _retry_after_s(headers: Mapping[str, str]) -> float | None:
    """The wait that the server names, in any of the forms that the SDKs read."""
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", headers.get(name, "")):
            return float(headers[name]) * unit_s
    date = parsedate_tz(headers.get("retry-after", ""))
    return max(0.0, mktime_tz(date) - time.time()) if date else None
