"""Loopback doubles of the outside services. Start with `Doubles`."""

from tests.doubles.double import Item
from tests.doubles.server import Doubles

__all__ = ["Doubles", "Item"]
