"""HTTP to an OpenAI-compatible server. Its faults become our errors here, with no secret in them."""

from __future__ import annotations

import json
import logging
import os
import ssl
import weakref
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache
from typing import Any

import httpx
import jiter

from ..errors import InputError, ModelError
from .base import Busy, CallFailed, Transient, Unreachable
from .retry import advised_wait, is_out_of_quota


class Refused(CallFailed):
    """The server refused this request as it stands."""

    def __init__(self, message: str, status: int, parameter: str = "") -> None:
        super().__init__(message)
        self.status, self.parameter = status, parameter


class Address:
    """Where a server is, and its key. It prints without the key, password or query."""

    def __init__(self, url: str, api_key: str | None) -> None:
        try:
            self.url = httpx.URL(url)
        except (httpx.InvalidURL, TypeError):
            self.url = httpx.URL()
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise InputError("a server's address must look like http://localhost:8080/v1")
        path = self.url.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/embeddings")
        self.path = path or "/v1"
        self.key = (self._key_from_environment() if api_key is None else api_key).strip()
        if not (self.key.isascii() and self.key.isprintable()):
            raise InputError("the API key has a character that cannot be sent; copy it again")

    def _key_from_environment(self) -> str:
        # OpenAI's key goes only where the user has said that it belongs.
        hosts = (b"api.openai.com", httpx.URL(os.environ.get("OPENAI_BASE_URL", "")).netloc)
        theirs = os.environ.get("OPENAI_API_KEY", "") if self.url.netloc in hosts else ""
        return os.environ.get("REDSTRING_API_KEY") or theirs

    def join(self, route: str) -> httpx.URL:
        """A route under the API's path, or under the server's root if it starts with a slash."""
        base = self.path.removesuffix("/v1") if route.startswith("/") else f"{self.path}/"
        return self.url.copy_with(path=base + route)

    def hide(self, text: str) -> str:
        for secret in (self.key, self.url.password, *self.url.params.values()):
            text = text.replace(secret, "***") if len(secret) > 3 else text
        return " ".join(text.split())[:300]

    def __str__(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}{self.path}"


_in_use: weakref.WeakSet[Address] = weakref.WeakSet()


def _without_secrets(record: logging.LogRecord) -> bool:
    """httpx logs each request's whole address, and ours may hold a password or a key."""
    ours = {address.url.netloc for address in [*_in_use]}
    if isinstance(record.args, tuple):
        record.args = tuple(
            url.copy_with(userinfo=b"", query=None)
            if isinstance(url, httpx.URL) and url.netloc in ours
            else url
            for url in record.args
        )
    return True


logging.getLogger("httpx").addFilter(_without_secrets)


@cache
def _tls() -> ssl.SSLContext:
    return httpx.create_ssl_context()


class Connections:
    """Keep-alive connections to one server, for use as an async context manager."""

    def __init__(self, address: Address, timeout: float) -> None:
        self.address, self._timeout = address, timeout
        _in_use.add(address)
        # A client for each call in flight: one pool rescans all its connections at every event.
        self._idle: list[httpx.AsyncClient] = []

    async def __aenter__(self) -> Connections:
        return self

    async def __aexit__(self, *exception: object) -> None:
        while self._idle:
            await self._idle.pop().aclose()

    def _new_client(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(
            headers={"Authorization": f"Bearer {self.address.key}"} if self.address.key else {},
            verify=_tls(),
            trust_env=self.address.url.host not in ("localhost", "127.0.0.1", "::1"),  # no proxy for these
        )

    @asynccontextmanager
    async def stream(
        self, route: str, body: object = None, timeout: float | None = None, **query: str
    ) -> AsyncIterator[httpx.Response]:
        """POST `body`, or GET without one, and give the successful response unread."""
        client = self._idle.pop() if self._idle else self._new_client()
        url, timeout = self.address.join(route), timeout or self._timeout
        try:
            async with client.stream(
                "GET" if body is None else "POST",
                url.copy_merge_params(query) if query else url,
                json=body,
                timeout=httpx.Timeout(timeout, connect=5),
            ) as response:
                if not response.is_success:
                    await response.aread()
                    raise self.error(response.status_code, response.text, advised_wait(response.headers))
                yield response
        except (httpx.ConnectError, httpx.ConnectTimeout, httpx.ProxyError) as error:
            advice = "check the address and that the server is running"
            cause = self.address.hide(str(error)) or "timed out"
            raise Unreachable(f"cannot reach {self.address} ({cause}); {advice}") from error
        except httpx.TimeoutException as error:
            raise Busy(f"{self.address} sent nothing for {timeout:g} s") from error
        except httpx.RequestError as error:
            raise Transient(f"{self.address} dropped the connection ({type(error).__name__})") from error
        finally:
            self._idle.append(client)

    async def json(self, route: str, body: object = None, timeout: float | None = None, **query: str) -> Any:
        async with self.stream(route, body, timeout, **query) as response:
            return self.decode(await response.aread())

    def decode(self, data: bytes) -> dict[str, Any]:
        """A JSON object from a successful response, which may yet report an error."""
        try:
            found = _parse(data)
        except ValueError:
            found = None
        if not isinstance(found, dict):
            raise Refused(f"{self.address} did not answer in JSON; check the address", 200)
        if error := found.get("error"):
            code = error.get("code") if isinstance(error, dict) else None
            raise self.error(code if isinstance(code, int) else 500, json.dumps(found))
        return found

    def error(self, status: int, body: str, wait: float = 0.0) -> ModelError:
        detail: dict[str, Any] = {"message": body}
        with suppress(ValueError, AttributeError):
            inner = (found := json.loads(body)).get("error", found)
            detail |= inner if isinstance(inner, dict) else {"message": inner}
        said = f"{self.address} answered {status}: {self.address.hide(str(detail['message']))}"
        if status in (401, 403):
            return ModelError(f"{self.address} refused the key ({status}); set api_key or REDSTRING_API_KEY")
        if is_out_of_quota(status, body, wait):
            return ModelError(f"{said}; the account is out of quota")
        if "exceed_context_size" in body or "context length" in body:
            return Refused(f"{said}; lower chunk_size", status)
        if status in (408, 429):
            return Busy(said, wait, passing=True)
        if (status == 409 or status >= 500) and status != 501 and "too large to process" not in body:
            return Transient(said, wait, passing=status == 503)
        return Refused(said, status, str(detail.get("param") or ""))


def _parse(data: bytes) -> Any:
    try:
        return jiter.from_json(data)  # there is an event for each token, and this is several times as fast
    except ValueError:
        return json.loads(data)  # which also takes an emoji's surrogates when they come in two events
