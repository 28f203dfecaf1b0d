"""An HTTP/1.1 client that accepts what browsers accept, over connections that the address guard has checked.

General-purpose clients refuse sloppy replies, cannot send a cookie's bytes back as they came, take a compressed body
that was cut short for a whole one, and have no supported way to run on the `Dialer`'s sockets.
"""

from workers.fetch.client.pool import Client
from workers.fetch.client.responses import Response
from workers.fetch.client.tls import Tls

__all__ = ["Client", "Response", "Tls"]
