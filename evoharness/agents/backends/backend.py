"""What a provider's API must offer, and one try at one request through its SDK."""

import json
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import cache, partial
from types import ModuleType
from typing import Any

import httpx2
from genai_prices import Usage

from evoharness.agents.backends.errors import FatalError, ProviderError
from evoharness.agents.backends.failures import Failure, redacted, refusal, with_advice
from evoharness.agents.backends.messages import Json, Reply, Request
from evoharness.agents.backends.prices import Price
from evoharness.agents.backends.settings import ModelSettings
from evoharness.runs.trial import in_background

Sdk = Any
"""A client of either SDK. They have the same form, and the same names for their errors."""

_ssl_context = cache(httpx2.create_ssl_context)
"""Each request has a client of its own, which would otherwise read all the certificates again."""
_IDLE_S = 300.0
_GARBLED = (httpx2.HTTPError, ValueError, LookupError, TypeError, AttributeError)


@dataclass(frozen=True)
class Exchange:
    """Both bodies, as they went over the wire."""

    sent: Json
    message: Json


@dataclass
class Bill:
    usage: Usage | None = field(default_factory=Usage)
    """What a reply costs if it breaks off now; None if there is no telling."""


class Backend(ABC):
    """The only place that knows a wire format."""

    package: ModuleType
    api_name: str
    reply_field: str
    """One that every whole reply has."""

    def __init__(self, settings: ModelSettings) -> None:
        self.settings = settings

    @abstractmethod
    def price(self, model: str) -> Price:
        """Raises `UsageError` if none is known."""

    @abstractmethod
    def body(self, request: Request) -> Json: ...

    @abstractmethod
    def request_of(self, body: Json) -> Request:
        """The inverse of `body`, less the model's own turns."""

    @abstractmethod
    def reply_of(self, message: Json) -> Reply | None:
        """None if it was cut short."""

    @abstractmethod
    def _client(self, **options: Any) -> Sdk: ...

    @abstractmethod
    def _stream(self, sdk: Sdk, body: Json) -> Any: ...

    @abstractmethod
    def _collect(self, stream: Any, bill: Bill) -> Json:
        """The whole message; empty if the stream held no event of this API."""

    def connect(self) -> Sdk:
        timeout = httpx2.Timeout(min(_IDLE_S, self.settings.deadline_s), connect=10.0)
        try:
            http = self.package.DefaultHttpxClient(verify=_ssl_context())
            # Every try needs a reservation of its own, so the SDK must not add any.
            return self._client(
                base_url=self.settings.base_url, max_retries=0, timeout=timeout, http_client=http
            )
        except (self._sdk_error, httpx2.InvalidURL) as error:
            raise FatalError(f"Cannot set up the client of the {self.api_name}: {error}") from None

    def exchange(self, sdk: Sdk, body: Json) -> Exchange | Failure:
        """Close `sdk` afterwards: that is what ends a stream which ran past its deadline."""
        deadline_s = self.settings.deadline_s
        # The SDK's timeout is for each read, and it hides the pings that keep a read alive.
        try:
            result = in_background(partial(self._exchange, sdk, body)).result(deadline_s)
        except TimeoutError:
            late = ProviderError(f"no whole reply within agent.deadline_s={deadline_s:g}")
            return Failure(late, transient=True, usage=None)
        key = sdk.api_key or getattr(sdk, "auth_token", None) or ""
        return redacted(result, key) if isinstance(result, Failure) else result

    @property
    def _sdk_error(self) -> type[Exception]:
        root: type[Exception] = self.package.APIError.__base__
        return root

    def _exchange(self, sdk: Sdk, body: Json) -> Exchange | Failure:
        package, bill = self.package, Bill()
        response: Any = None
        try:
            with self._stream(sdk, body) as stream:
                response = stream.response
                result = self._read(sdk, stream, bill)
        except package.APIConnectionError as error:
            cause = error.__cause__
            unsent = cause is None or isinstance(cause, httpx2.ConnectError | httpx2.ConnectTimeout)
            silence = ProviderError(f"no reply from {sdk.base_url}: {cause or error}")
            return Failure(silence, True, Usage() if unsent else None, unreachable=unsent)
        except package.APIError as error:
            response = getattr(error, "response", response)
            result = replace(refusal(response.status_code, error.body), usage=bill.usage)
        except self._sdk_error as error:
            return Failure(FatalError(f"Cannot sign in to the API: {error}"))
        except _GARBLED as error:
            return Failure(ProviderError(f"the reply was garbled: {error}"), True, usage=None)
        return with_advice(result, response.headers) if isinstance(result, Failure) else result

    def _read(self, sdk: Sdk, stream: Any, bill: Bill) -> Exchange | Failure:
        response = stream.response
        kind = response.headers.get("content-type", "with no content type")
        # Some gateways answer in one piece whatever was asked.
        whole = kind.startswith("application/json")
        message = dict(json.loads(response.read())) if whole else self._collect(stream, bill)
        if message.get("error"):
            return refusal(response.status_code, message)
        if not message or (whole and not message.get(self.reply_field)):
            text = f"what {sdk.base_url} sent ({kind}) is no reply of the {self.api_name}"
            usage = None if "usage" in message else Usage()
            error = ProviderError(f"{text}. Is base_url right?")
            return Failure(error, True, usage, unreachable=True)
        # JSON can carry half of a surrogate pair, which no file and no later request can.
        message = json.loads(json.dumps(message, ensure_ascii=False).encode(errors="replace"))
        if self.reply_of(message) is None:
            return Failure(ProviderError("the reply was cut short"), transient=True, usage=None)
        return Exchange(json.loads(response.request.content), message)
