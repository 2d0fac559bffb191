"""Where a server is and what opens it, kept so that no secret is printed or logged."""

from __future__ import annotations

import logging
import os
import re
import weakref
from collections.abc import Mapping

import httpx

from ..errors import InputError

CREDENTIAL = re.compile("key|auth|token|secret|cookie|signature", re.IGNORECASE)


class Address:
    """Where a server is, with its key and headers. It prints without them, a password or a query."""

    def __init__(self, url: str, api_key: str | None, headers: Mapping[str, str] | None = None) -> None:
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
        self._headers = _checked(headers or {})

    @property
    def headers(self) -> dict[str, str]:
        """The headers of every request. An `Authorization` of the user's own replaces the key."""
        bearer = {"authorization": f"Bearer {self.key}"} if self.key else {}
        return bearer | self._headers

    @property
    def routing(self) -> list[tuple[str, str]]:
        """The headers that are not credentials, and so may choose which model a gateway asks."""
        return sorted(header for header in self._headers.items() if not CREDENTIAL.search(header[0]))

    @property
    def is_azure(self) -> bool:
        return ".azure." in self.url.host or "/openai/deployments/" in self.path or "api-key" in self._headers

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
        """A server's words as one short line, without any secret that it echoed."""
        secrets = [self.key, self.url.password, *self.url.params.values()]
        for value in self._headers.values():
            secrets += [value, value.rpartition(" ")[2]]  # also the token without its scheme
        for secret in sorted(secrets, key=len, reverse=True):
            text = text.replace(secret, "***") if len(secret) > 3 else text
        return " ".join(text.split())[:300]

    def __str__(self) -> str:
        return f"{self.url.scheme}://{self.url.netloc.decode()}{self.path}"


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    if not isinstance(headers, Mapping):
        raise InputError('headers must be a dict, such as {"api-key": key}')
    for name, value in headers.items():
        if not (isinstance(name, str) and re.fullmatch(r"[\w.-]+", name, re.ASCII)):
            raise InputError("a header's name must be letters, digits and hyphens, such as api-key")
        if not (isinstance(value, str) and value.isascii() and value.strip().isprintable()):
            raise InputError(f"the header {name} must be one line of ASCII text")
    return {name.lower(): value.strip() for name, value in headers.items()}


in_use: weakref.WeakSet[Address] = weakref.WeakSet()


def _without_secrets(record: logging.LogRecord) -> bool:
    """httpx logs each request's whole address, and ours may hold a password or a key."""
    ours = {address.url.netloc for address in [*in_use]}
    if isinstance(record.args, tuple):
        record.args = tuple(
            url.copy_with(userinfo=b"", query=None)
            if isinstance(url, httpx.URL) and url.netloc in ours
            else url
            for url in record.args
        )
    return True


logging.getLogger("httpx").addFilter(_without_secrets)
