"""TLS as in browsers: always verified, with their ciphers, and with a missing intermediate certificate fetched."""

import ssl
from collections.abc import Awaitable, Callable
from functools import cached_property

from cachetools import TTLCache

# Python's own choice, followed by the RSA key exchange and the SHA-1 MACs that Chromium still accepts.
_CIPHERS = "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:RSA+AESGCM:RSA+AES:!aNULL:!eNULL:!aDSS:!AESCCM"
_LEGACY_SERVER_CONNECT = 0x4  # `ssl` names it only from Python 3.12.
_UNKNOWN_ISSUER = (20, 21)  # OpenSSL's verification codes.


class Tls:
    """A worker's TLS contexts."""

    def __init__(self) -> None:
        self._completed = TTLCache[tuple[str, int], ssl.SSLContext](256, ttl=3_600)

    @cached_property
    def default(self) -> ssl.SSLContext:
        """Made on first use, since reading the trusted certificates is slow."""
        return _context()

    @cached_property
    def unverified(self) -> ssl.SSLContext:
        """Only for looking at a site's certificate. Nothing may be sent over such a connection."""
        context = _like_a_browser(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
        context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        return context

    def context(self, host: str, port: int) -> ssl.SSLContext:
        return self._completed.get((host, port)) or self.default

    async def complete_chain(self, host: str, port: int, leaf: bytes, fetch: Callable[[str], Awaitable[bytes]]) -> bool:
        """Fetch the certificates between a site's own and a trusted root, for use with that site alone."""
        from workers.fetch.client.issuers import chain_to_root  # `cryptography` is slow to import.

        if chain := await chain_to_root(leaf, self.default.get_ca_certs(binary_form=True), fetch):
            self._completed[host, port] = _context(b"".join(chain))
        return bool(chain)


def lacks_issuer(error: ssl.SSLError) -> bool:
    return getattr(error, "verify_code", None) in _UNKNOWN_ISSUER


def _context(certificates: bytes | None = None) -> ssl.SSLContext:
    context = _like_a_browser(ssl.create_default_context(cadata=certificates))
    if certificates:  # Verification must go on to the root, and not stop at a certificate that was fetched.
        context.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
    return context


def _like_a_browser(context: ssl.SSLContext) -> ssl.SSLContext:
    context.set_ciphers(_CIPHERS)
    context.set_alpn_protocols(["http/1.1"])
    context.options |= _LEGACY_SERVER_CONNECT
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
