"""Who may do what. The check reads the bare WSGI environment, since every request pays for it."""

import ipaddress
from functools import lru_cache
from hmac import compare_digest
from urllib.parse import urlsplit
from wsgiref.types import WSGIEnvironment

from core.problems import InputError
from service.errors import ForbiddenError, UnauthorizedError
from service.settings import Settings

PROBES = frozenset(("/health/live", "/health/ready", "/v2/health/live", "/v2/health/ready"))
_OPEN_PATHS = frozenset(("/", "/docs", "/openapi.json", "/favicon.ico"))
_OPEN_FOLDERS = ("/web/", "/docs/")
_HOW_TO_MAKE_A_KEY = "python3 -c 'import secrets; print(secrets.token_urlsafe(32))'"


def is_open(path: str) -> bool:
    return path in PROBES or path in _OPEN_PATHS or path.startswith(_OPEN_FOLDERS)


def is_for_predictors(path: str) -> bool:
    return path in ("/predict", "/metrics", "/v2") or path.startswith("/v2/")


def check_exposure(settings: Settings) -> None:
    """Refuse settings that would leave the service open, or that no client could meet."""
    if not settings.api_key.strip() and not _is_loopback(settings.host):
        raise InputError(
            f"Anyone who can reach {settings.host or 'this machine'} could train and delete "
            f"models. Set TREESERVE_API_KEY first; this makes one: {_HOW_TO_MAKE_A_KEY}"
        )
    for name, key in (("API", settings.api_key), ("PREDICT", settings.predict_key)):
        if key and not (key.isascii() and key.strip().isprintable() and key.strip()):
            raise InputError(f"TREESERVE_{name}_KEY must be printable ASCII, to fit in a header.")
    if settings.api_key and settings.api_key.strip() == settings.predict_key.strip():
        raise InputError("TREESERVE_PREDICT_KEY must differ from TREESERVE_API_KEY.")


class Gate:
    def __init__(self, settings: Settings) -> None:
        # A key read from a file often ends in a newline.
        self._api_key = settings.api_key.strip().encode()
        self._predict_key = settings.predict_key.strip().encode()
        self.check = self._check_key if self._api_key or self._predict_key else _check_site

    def _check_key(self, environ: WSGIEnvironment) -> None:
        scheme, _, text = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
        key = text.strip().encode() if scheme.lower() == "bearer" else b""
        path = environ["PATH_INFO"]
        if (key and compare_digest(key, self._api_key)) or is_open(path):
            return
        if not key:
            raise UnauthorizedError("Send the key in a header: `Authorization: Bearer <key>`.")
        if not compare_digest(key, self._predict_key):
            raise UnauthorizedError("The key is not one of this server's.")
        if not is_for_predictors(path):
            raise ForbiddenError("This key may only predict. Use the server's TREESERVE_API_KEY.")


def _check_site(environ: WSGIEnvironment) -> None:
    """Without a key, keep out the pages of other sites that the user's browser has open."""
    path, host = environ["PATH_INFO"], environ.get("HTTP_HOST", "localhost")
    if not _names_this_machine(host) and path not in PROBES:
        raise ForbiddenError(
            "Without a key this server answers only as localhost. "
            "Set TREESERVE_API_KEY to serve under another name."
        )
    origin = environ.get("HTTP_ORIGIN")
    foreign = origin is not None and origin.partition("://")[2] != host
    if foreign or environ.get("HTTP_SEC_FETCH_SITE") in ("cross-site", "same-site"):
        following_a_link = origin is None and is_open(path)
        if not following_a_link:
            raise ForbiddenError("Without a key this server does not answer other sites' pages.")


@lru_cache(64)
def _names_this_machine(host_header: str) -> bool:
    try:
        return "@" not in host_header and _is_loopback(urlsplit(f"//{host_header}").hostname or "")
    except ValueError:
        return False


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"
