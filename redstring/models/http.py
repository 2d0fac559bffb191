"""HTTP to an OpenAI-compatible server. Its faults become our errors here, with no secret in them."""

from __future__ import annotations

import json
import os
import re
import ssl
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import cache
from time import monotonic
from typing import Any

import certifi
import httpx
import jiter
import truststore

from ..errors import InputError, ModelError
from .address import Address, in_use
from .base import Busy, CallFailed, Transient, Unreachable
from .retry import advised_wait, is_out_of_quota

LARGEST_BODY = 64 * 2**20  # bytes; a streamed token takes about 300
_EVENT = re.compile(rb"^data: *(\{.*)", re.MULTILINE)
_ABOUT_ACCESS = re.compile(r"key\b|\btoken\b|auth|credential|permission|access", re.IGNORECASE)
_ABOUT_THE_REQUEST = re.compile(r"moderat|flagged|content.?(filter|policy)|guardrail|\bstream", re.IGNORECASE)


class Refused(CallFailed):
    """The server refused this request as it stands. `reason` is its own message."""

    def __init__(self, message: str, status: int, parameter: str = "", reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.parameter = parameter
        self.reason = reason


class KeyRefused(ModelError):
    """The key is wrong, or does not allow this."""


@cache
def _tls(file: str | None, folder: str | None) -> ssl.SSLContext:
    """Trust in the certificates that the user names, or else in the system's and the usual public ones."""
    if file or folder:
        try:
            return ssl.create_default_context(cafile=file or None, capath=folder or None)
        except OSError as error:
            raise InputError(f"SSL_CERT_FILE names no file of certificates: {file}") from error
    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())
    return context


class Connections:
    """Keep-alive connections to one server, for use as an async context manager."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.address = address
        self._timeout = timeout
        in_use.add(address)
        # A client for each call in flight: one pool rescans all its connections at every event.
        self._idle: list[httpx.AsyncClient] = []

    async def __aenter__(self) -> Connections:
        return self

    async def __aexit__(self, *exception: object) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _new_client(self) -> httpx.AsyncClient:
        verify = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # plain HTTP needs no certificates loaded
        if self.address.url.scheme == "https":
            verify = _tls(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))
        return httpx.AsyncClient(
            headers=self.address.headers,
            verify=verify,
            trust_env=self.address.url.host not in ("localhost", "127.0.0.1", "::1"),  # no proxy for these
        )

    @asynccontextmanager
    async def stream(
        self, route: str, body: object = None, timeout: float | None = None, **query: str
    ) -> AsyncIterator[Body]:
        """POST `body`, or GET without one, and give the successful response unread."""
        client = self._idle.pop() if self._idle else self._new_client()
        url = self.address.join(route)
        timeout = timeout or self._timeout
        try:
            async with client.stream(
                "GET" if body is None else "POST",
                url.copy_merge_params(query) if query else url,
                json=body,
                timeout=httpx.Timeout(timeout, connect=5),
            ) as response:
                incoming = Body(response, self.address, timeout)
                if not response.is_success:
                    text = (await incoming.whole()).decode(errors="replace")
                    raise _error(self.address, response.status_code, text, advised_wait(response.headers))
                yield incoming
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            cause = self.address.hide(str(error)) or "timed out"
            advice = "check the address and that the server is running"
            if "certificate" in cause.lower():
                advice = "add its authority to the system's trust store, or name it in SSL_CERT_FILE"
            raise Unreachable(f"cannot reach {self.address} ({cause}); {advice}") from error
        except httpx.TimeoutException as error:
            raise Busy(f"{self.address} sent nothing for {timeout:g} s") from error
        except httpx.RequestError as error:
            raise Transient(f"{self.address} dropped the connection ({type(error).__name__})") from error
        finally:
            self._idle.append(client)

    async def json(self, route: str, body: object = None, timeout: float | None = None, **query: str) -> Any:
        async with self.stream(route, body, timeout, **query) as incoming:
            return _decode(self.address, await incoming.whole())


class Body:
    """A response as it arrives, given up if it grows too large or stops making progress."""

    def __init__(self, response: httpx.Response, address: Address, timeout: float) -> None:
        self._response = response
        self._address = address
        self._timeout = timeout
        self._last_progress = monotonic()

    def progressed(self) -> None:
        """Start the timeout again. Bytes that only keep the connection alive do not."""
        self._last_progress = monotonic()

    async def _reads(self) -> AsyncGenerator[bytes, None]:
        size = 0
        async for data in self._response.aiter_bytes():
            size += len(data)
            if size > LARGEST_BODY:
                raise Refused(f"{self._address} sent a reply of over {LARGEST_BODY // 2**20} MB", 413)
            yield data
            if monotonic() - self._last_progress > self._timeout:
                raise Busy(f"{self._address} sent nothing but padding for {self._timeout:g} s")

    async def whole(self) -> bytes:
        parts = []
        async with aclosing(self._reads()) as reads:
            async for data in reads:
                parts.append(data)
                if data.lstrip()[:1] not in (b"", b":"):
                    self.progressed()
        return b"".join(parts)

    async def events(self) -> AsyncGenerator[dict[str, Any], None]:
        """The server-sent events. A server that does not stream sends one."""
        if "text/event-stream" not in self._response.headers.get("content-type", ""):
            yield _decode(self._address, await self.whole())
            return
        pending = bytearray()
        async with aclosing(self._reads()) as reads:
            async for data in reads:  # aiter_lines would also split at U+2028 in a name
                pending += data
                if b"\n" in data:
                    lines, _, pending = pending.rpartition(b"\n")
                    for event in _EVENT.findall(bytes(lines)):
                        yield _decode(self._address, event)


def _decode(address: Address, data: bytes) -> dict[str, Any]:
    """A JSON object from a successful response, which may yet report an error."""
    try:
        found = _parse(data)
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise Refused(f"{address} did not answer in JSON; check the address", 200)
    if error := found.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        raise _error(address, code if isinstance(code, int) else 500, json.dumps(found))
    return found


def _parse(data: bytes) -> Any:
    try:
        return jiter.from_json(data)  # there is an event for each token, and this is several times as fast
    except ValueError:
        return json.loads(data)  # which also takes an emoji's surrogates when they come in two events


def _error(address: Address, status: int, body: str, wait: float = 0.0) -> ModelError:
    """What a server's refusal means: stop the build, try again, or give up this one request."""
    detail: dict[str, Any] = {"message": body}
    with suppress(ValueError, AttributeError, RecursionError):
        found = json.loads(body)
        inner = found.get("error", found)
        detail |= inner if isinstance(inner, dict) else {"message": inner}
    reason = address.hide(str(detail["message"]))
    said = f"{address} answered {status}: {reason}"
    if status == 401:  # its message is left out, since some servers quote part of the key
        return KeyRefused(f"{address} refused the key (401); set api_key or REDSTRING_API_KEY")
    if status == 403 and _ABOUT_ACCESS.search(reason) and not _ABOUT_THE_REQUEST.search(body):
        return KeyRefused(f"{address} refused the key (403: {reason}); set api_key or REDSTRING_API_KEY")
    # Vendors count a request's cap against the credit or the tokens a minute, so a lower cap may pass.
    if status == 402 and "max_tokens" in reason:
        return Refused(said, 402, reason=reason)
    if status == 429 and "request too large" in reason.lower():
        return Refused(said, 413, reason=reason)
    if is_out_of_quota(status, body, wait):
        return ModelError(f"{said}; the account is out of quota")
    if "exceed_context_size" in body or "context length" in body:
        return Refused(f"{said}; lower chunk_size", status, reason=reason)
    if status in (408, 429):
        return Busy(said, wait, passing=True)
    if (status == 409 or status >= 500) and status != 501 and "too large to process" not in body:
        return Transient(said, wait, passing=status == 503)
    return Refused(said, status, str(detail.get("param") or ""), reason)
