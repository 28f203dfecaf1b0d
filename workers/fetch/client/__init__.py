"""An HTTP/1.1 client that accepts what browsers accept, over connections that the address guard has checked.

It is our own because each library below loses pages that Chromium opens. They were tried on cases from
`tests/workers/fetch/test_client.py`, and one that passes that file should replace `pool.py` and `responses.py`.

- libcurl 8.24 (pycurl 7.49) comes closest, and is about as fast. With `compression.py` it reads 18 of the 21 sloppy
  replies. It refuses a header line without a colon, a blank line before the status line, and a length that is no
  number. curl_cffi 0.17 refuses the same.
- aiohttp 3.14, with `compression.py`, reads 15 of the 21. It refuses a repeated length and a broken header line, and
  drops the bytes of a cookie that are not UTF-8.
- wreq 0.13 passes over broken header lines, but cannot send a cookie that is not UTF-8. It also gives a proxy the
  site's name in place of the checked address.
- pyreqwest 0.15 passes over them too, but cannot connect to a site that offers only RSA key exchange.
- h11 0.16 (under httpx) and httptools 0.9 refuse a broken header line. `http.client` loses the headers after one.

Handing refused replies to Chromium would not close the gap. The browser relies on this client for all that is not
HTML, robots.txt included, and to learn whether a compressed page was cut short.
"""

from workers.fetch.client.pool import Client
from workers.fetch.client.responses import Response
from workers.fetch.client.tls import Tls

__all__ = ["Client", "Response", "Tls"]
