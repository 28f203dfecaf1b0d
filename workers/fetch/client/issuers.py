"""Finds the certificates that a server left out of its chain, at the addresses that its own certificate gives."""

import warnings
from collections.abc import Awaitable, Callable
from contextlib import suppress

from cryptography import x509
from cryptography.exceptions import InvalidSignature, UnsupportedAlgorithm
from cryptography.hazmat.primitives.serialization import Encoding, pkcs7
from cryptography.x509.oid import AuthorityInformationAccessOID

_LONGEST_CHAIN = 3
_UNREADABLE = (ValueError, UnsupportedAlgorithm, x509.InvalidVersion)


async def chain_to_root(leaf: bytes, roots: list[bytes], fetch: Callable[[str], Awaitable[bytes]]) -> list[bytes]:
    """The leaf's issuers up to and including one of `roots`, all in DER. Empty unless every signature holds."""
    trusted = [certificate for root in roots for certificate in _parse(root)]
    chain = _parse(leaf)
    while 0 < len(chain) <= _LONGEST_CHAIN and (url := _issuer_url(chain[-1])):
        if not (issuer := _issuer_among(_parse(await fetch(url)), chain[-1])):
            break
        chain.append(issuer)
        if root := _issuer_among(trusted, issuer):
            return [certificate.public_bytes(Encoding.DER) for certificate in (*chain[1:], root)]
    return []


def _issuer_among(candidates: list[x509.Certificate], certificate: x509.Certificate) -> x509.Certificate | None:
    for candidate in candidates:
        with suppress(*_UNREADABLE, TypeError, InvalidSignature):
            certificate.verify_directly_issued_by(candidate)
            return candidate
    return None


def _issuer_url(certificate: x509.Certificate) -> str | None:
    with suppress(*_UNREADABLE, x509.ExtensionNotFound, x509.DuplicateExtension):
        for entry in certificate.extensions.get_extension_for_class(x509.AuthorityInformationAccess).value:
            address = str(entry.access_location.value)
            if entry.access_method == AuthorityInformationAccessOID.CA_ISSUERS and address.startswith("http://"):
                return address
    return None


def _parse(data: bytes) -> list[x509.Certificate]:
    with warnings.catch_warnings(action="ignore"):  # Some trusted roots break rules that came after them.
        with suppress(*_UNREADABLE):
            return [x509.load_der_x509_certificate(data)]
        for load in (x509.load_pem_x509_certificates, pkcs7.load_der_pkcs7_certificates):
            with suppress(*_UNREADABLE):
                return load(data)
    return []
