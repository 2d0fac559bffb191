"""Where a server is and what opens it, kept so that no secret is printed."""

import os
import re
from base64 import b64encode
from collections.abc import Mapping

from yarl import URL

from ..errors import InputError

CREDENTIAL = re.compile("key|auth|token|secret|cookie|signature")


class Address:
    """Where a server is, with its key and headers. It prints without them, a password or a query."""

    def __init__(self, url: str, api_key: str | None, headers: Mapping[str, str] | None = None) -> None:
        self.url = _parsed(url)
        if self.url.scheme not in ("http", "https") or not self.url.host:
            raise InputError("a server's address must look like http://localhost:8080/v1")
        self.path = re.sub("(/chat/completions|/embeddings)?/*$", "", self.url.path) or "/v1"
        self.key = (self._key_from_environment() if api_key is None else api_key).strip()
        if not _can_be_sent(self.key):
            raise InputError("the API key has a character that cannot be sent; copy it again")
        self.headers = _checked(headers or {})
        # Headers that are not credentials may choose which model a gateway asks.
        self.routing = sorted(header for header in self.headers.items() if not CREDENTIAL.search(header[0]))
        self.is_azure = "api-key" in self.headers or re.search(r"\.azure\.|/openai/deployments/", str(self))
        if self.url.user or self.url.password:
            login = f"{self.url.user or ''}:{self.url.password or ''}"
            self.headers["authorization"] = f"Basic {b64encode(login.encode()).decode()}"
        elif self.key:
            self.headers.setdefault("authorization", f"Bearer {self.key}")

    def _key_from_environment(self) -> str:
        """OpenAI's key goes only where the user has said that it belongs."""
        hosts = ("api.openai.com", _parsed(os.getenv("OPENAI_BASE_URL", "")).host_port_subcomponent)
        theirs = os.getenv("OPENAI_API_KEY", "") if self.url.host_port_subcomponent in hosts else ""
        return os.getenv("REDSTRING_API_KEY") or theirs

    def join(self, route: str) -> str:
        """A route under the API's path, or under the server's root if it starts with a slash."""
        base = self.path.removesuffix("/v1") if route.startswith("/") else f"{self.path}/"
        return str(self.url.with_user(None).with_path(base + route, keep_query=True))

    def hide(self, text: str) -> str:
        """A server's words as one short line, without any secret that it echoed."""
        secrets = [self.key, self.url.password or "", *self.url.query.values()]
        secrets += self.url.raw_query_string.split("&")
        for value in self.headers.values():
            secrets += [value, value.rpartition(" ")[2]]  # also the token without its scheme
        for secret in sorted(secrets, key=len, reverse=True):
            if len(secret) > 3:
                text = text.replace(secret, "***")
        return " ".join(text.split())[:300]

    def __str__(self) -> str:
        return f"{self.url.origin()}{self.path}"


def _parsed(url: str) -> URL:
    try:
        return URL(str(url))
    except ValueError:  # whose message may quote a password
        return URL()


def _can_be_sent(value: object) -> bool:
    return isinstance(value, str) and value.isascii() and value.strip().isprintable()


def _checked(headers: Mapping[str, str]) -> dict[str, str]:
    if isinstance(headers, Mapping) and all(
        re.fullmatch(r"[A-Za-z0-9_.-]+", str(name)) and _can_be_sent(value) for name, value in headers.items()
    ):
        return {str(name).lower(): value.strip() for name, value in headers.items()}
    raise InputError(
        "headers must be a dict from a header's name, such as api-key, to one line of ASCII text"
    )
