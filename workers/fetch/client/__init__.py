"""An HTTP/1.1 client that accepts what browsers accept, over connections that the address guard has checked.

aiohttp refuses sloppy replies, takes a compressed body that was cut short for a whole one, and has no supported way to
run on the `Dialer`'s sockets.
"""

from workers.fetch.client.pool import Client
from workers.fetch.client.responses import Response
from workers.fetch.client.tls import Tls

__all__ = ["Client", "Response", "Tls"]
