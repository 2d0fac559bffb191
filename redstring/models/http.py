"""HTTP to an OpenAI-compatible server. Its faults become our errors here, with no secret in them."""

import asyncio
import json
import os
import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Self
from urllib.request import getproxies, proxy_bypass

import certifi
import truststore

from ..errors import InputError, ModelError
from ..tasks import reveal_tasks
from .address import Address
from .base import Busy, CallFailed, Transient, Unreachable
from .retry import fault_of_status

LARGEST_BODY = 64 * 2**20  # bytes; a streamed token takes about 300
READ_EVERY = 0.2  # seconds; the end of a response is read at once
_EVENT = re.compile(rb"\ndata: *(\{.*)")
_ABOUT_ACCESS = re.compile(r"(?i)key\b|\btoken\b|auth|credential|permission|access")
_ABOUT_THE_REQUEST = re.compile(r"(?i)moderat|flagged|content.?(filter|policy)|guardrail|\bstream")


class Refused(CallFailed):
    """The server refused this request as it stands. `reason` is its own message."""

    def __init__(self, message: str, status: int, reason: str = "", parameter: str | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        self.parameter = parameter


class KeyRefused(ModelError):
    """The key is wrong, or does not allow this."""


def pick(found: object, kind: Any, *path: str) -> Any:
    """The value at this path in a server's JSON, or None unless it is there and of this kind."""
    for name in path:
        found = found.get(name) if isinstance(found, dict) else None
    return found if isinstance(found, kind) else None


@dataclass
class Client:
    """Keep-alive connections to one server, for use as an async context manager."""

    address: Address
    timeout: float

    async def __aenter__(self) -> Self:
        import aiohttp  # which is slow to load, and a build with no server does without

        is_secure = self.address.url.scheme == "https"
        trust = _tls(os.getenv("SSL_CERT_FILE"), os.getenv("SSL_CERT_DIR")) if is_secure else True
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, ssl=trust),
            timeout=aiohttp.ClientTimeout(sock_connect=5),
            proxy=_proxy(self.address),
            read_bufsize=LARGEST_BODY // 8,  # so that a large response need not wait for the next read
        )
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._session.close()

    async def send(
        self,
        route: str,
        body: object = None,
        on_events: Callable[[list[bytes]], bool] | None = None,
        timeout: float | None = None,
        **query: str,
    ) -> Any:
        """POST `body`, or GET without one, and give the JSON object that comes back.

        With `on_events`, that gets the server-sent events as they come, and says whether they were progress.
        The timeout counts time without progress, so padding that keeps a connection alive does not reset it.
        """
        import aiohttp

        reveal_tasks()
        address = self.address
        timeout = timeout or self.timeout
        # Given to the session instead, the headers would also be shown to a proxy.
        request = self._session.request(
            "GET" if body is None else "POST",
            address.join(route),
            params=query,
            json=body,
            headers=address.headers,
            allow_redirects=False,
        )
        try:
            async with asyncio.timeout(timeout) as deadline, request as response:
                succeeded = response.status < 300
                is_stream = succeeded and response.content_type == "text/event-stream"
                unread = b""
                while not response.content.at_eof():
                    data = await self._read(response.content)
                    unread += data
                    if on_events and is_stream:
                        lines, _, unread = unread.rpartition(b"\n")
                        progressed = on_events(_EVENT.findall(b"\n" + lines))
                    else:
                        progressed = data.lstrip()[:1] not in (b"", b":")
                    if progressed:
                        deadline.reschedule(asyncio.get_running_loop().time() + timeout)
        # aiohttp's errors quote the whole address, so none is kept as a cause.
        except (aiohttp.ClientConnectorError, aiohttp.ConnectionTimeoutError) as error:
            cause = address.hide(str(error.__cause__)) or "timed out"
            advice = "check the address and that the server is running"
            if "certificate" in cause:
                advice = "add its authority to the system's trust store, or name it in SSL_CERT_FILE"
            raise Unreachable(f"cannot reach {address} ({cause}); {advice}") from None
        except aiohttp.ClientHttpProxyError, aiohttp.InvalidURL:
            raise Unreachable(
                f"cannot reach {address}; check the address, and the proxy's settings"
            ) from None
        except TimeoutError:
            silence = f"{address} sent nothing of use for {timeout:g} s"
            raise (Unreachable(f"{silence}; check the address") if body is None else Busy(silence)) from None
        except (aiohttp.ClientError, aiohttp.http.HttpProcessingError) as error:
            raise Transient(f"{address} dropped the connection ({type(error).__name__})") from None
        if not succeeded:
            raise self._error(response.status, unread, response.headers)
        if not on_events:
            return self.decode(unread)
        return is_stream or on_events([unread])  # a server that does not stream sends one event

    async def _read(self, content: Any) -> bytes:
        """What has come by the next tick, or by the end. Waking for each token would cost far more."""
        with suppress(TimeoutError):
            async with asyncio.timeout(min(READ_EVERY, self.timeout / 4)):
                await content.wait_eof()
        if content.total_bytes > LARGEST_BODY:
            raise Refused(f"{self.address} sent a reply of over 64 MB", 413)
        return content.read_nowait()

    def decode(self, data: bytes) -> dict[str, Any]:
        """The JSON object in a successful response, which may yet report an error."""
        found = _parsed(data)
        if not isinstance(found, dict):
            raise Refused(f"{self.address} did not answer in JSON; check the address", 200)
        if error := found.pop("error", None):
            raise self._error(pick(error, int, "code") or 500, data)
        return found

    def _error(self, status: int, data: bytes, headers: object = None) -> ModelError:
        """What a server's refusal means: stop the build, try again, or give up this one request."""
        body = data.decode(errors="replace")
        found = _parsed(data)
        detail = pick(found, dict | str, "error") or found
        reason = self.address.hide(pick(detail, str) or pick(detail, str, "message") or body)
        said = f"{self.address} answered {status}: {reason}"
        advice = "set api_key or REDSTRING_API_KEY"
        if status == 401:  # its message is left out, since some servers quote part of the key
            return KeyRefused(f"{self.address} refused the key (401); {advice}")
        if status == 403 and _ABOUT_ACCESS.search(reason) and not _ABOUT_THE_REQUEST.search(body):
            return KeyRefused(f"{self.address} refused the key (403: {reason}); {advice}")
        if re.search("exceed_context_size|context length", body):
            return Refused(f"{said}; lower chunk_size", status, reason)
        refusal = Refused(said, status, reason, pick(detail, str, "param"))
        # Vendors count a request's cap against the credit or the tokens a minute, so a lower cap may pass.
        is_too_large = re.search("(?i)request too large|too large to process", reason)
        if status == 501 or is_too_large or (status == 402 and "max_tokens" in reason):
            return refusal
        return fault_of_status(said, status, body, headers) or refusal


def _parsed(data: bytes) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(data)


def _proxy(address: Address) -> str | None:
    """The proxy that the environment names. aiohttp's own `trust_env` would also send `.netrc` passwords."""
    host = address.url.host
    proxies = getproxies()
    proxy = proxies.get(address.url.scheme) or proxies.get("all")
    if not proxy or host in ("localhost", "127.0.0.1", "::1") or proxy_bypass(f"{host}:{address.url.port}"):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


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
