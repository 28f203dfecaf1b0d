"""The sites that benchmarks crawl, each served from memory by a process of its own."""

import asyncio
import contextlib
import mimetypes
import random
import subprocess
import sys
from pathlib import Path

import uvloop
from aiohttp import web

MANUALS = {
    "postgresql": Path("/usr/share/doc/postgresql-doc-15/html"),
    "python": Path("/usr/share/doc/python3.11/html"),
}
APP_PAGES = 100
PRODUCTS = 24  # On each page of the shop.

_WORDS = [
    f"{a}{b}{c}" for a in ("ta", "mo", "ri", "ven", "sol", "ku") for b in ("l", "ran", "de", "sh") for c in "aeiou"
]
_SHELL = '<!doctype html><title>App</title><div id="root"></div><script src="/app.js"></script>'
_SCRIPT = """fetch("/data" + location.pathname).then(reply => reply.json()).then(page => {
  root.innerHTML = `<article><h1>${page.title}</h1><p>${page.text}</p></article>`;
});"""


def _text(seed, words):
    return " ".join(random.Random(seed).choices(_WORDS, k=words)) + "."


def folder(path):
    root = Path(path)
    files = {f"/{file.relative_to(root)}": file.read_bytes() for file in root.rglob("*") if file.is_file()}

    async def serve(request):
        path = request.path + "index.html" * request.path.endswith("/")
        if path not in files:
            return web.Response(status=404)
        return web.Response(body=files[path], content_type=mimetypes.guess_type(path)[0] or "text/plain")

    return serve


def generated(size):
    """A tree of `size` pages of 4 KB, each with ten children, a menu and three links across."""
    size = int(size)
    paragraphs = [f"<p>{_text(seed, 80)}</p>" for seed in range(997)]

    async def serve(request):
        if not (name := request.path[1:] or "0").isdigit():
            return web.Response(status=404)
        number = int(name)
        linked = [*range(10 * number + 1, 10 * number + 11), *(number * prime % size for prime in (7, 31, 101))]
        menu, links = (
            "".join(f'<li><a href="/{n or ""}">Page {n}</a></li>' for n in group if n < size)
            for group in (range(10), linked)
        )
        text = "".join(paragraphs[number * step % 997] for step in (1, 2, 3, 5, 7))
        page = f"<!doctype html><title>Page {number}</title><nav><ul>{menu}</ul></nav>"
        page += f"<main><h1>Page {number}</h1>{text}<ul>{links}</ul></main>"
        return web.Response(text=page, content_type="text/html")

    return serve


def shop(size):
    """A tree of `size` listings of 20 KB, in the markup of a common shop theme, each with a menu and a footer."""
    size = int(size)
    menu = "".join(f'<li class="menu-item"><a href="/category/{word}/">{word}</a></li>' for word in _WORDS[:60])
    texts = [_text(seed, 25) for seed in range(997)]

    def product(number):
        price = f"{number * 7919 % 200_000 / 100:,.2f}"
        return (
            f'<li class="product type-product post-{number}"><a class="product-link" href="/product/{number}/">'
            f'<img src="/uploads/{number}-300x300.jpg" width="300" height="300" alt="" loading="lazy">'
            f'<h2 class="product-title">{texts[number % 997][:20].strip()} {number}</h2><span class="price">'
            f'<span class="amount"><bdi><span class="currency">$</span>{price}</bdi></span></span></a>'
            f'<p class="about">{texts[number % 997]}</p><p class="stock">{number % 40} in stock</p>'
            f'<button class="button add-to-cart" data-id="{number}">Add to cart</button></li>'
        )

    def listing(number):
        products = "".join(map(product, range(number * PRODUCTS, (number + 1) * PRODUCTS)))
        pages = "".join(f'<a href="/page/{n}">{n}</a>' for n in range(10 * number + 1, 10 * number + 11) if n < size)
        page = f'<!doctype html><html lang="en"><title>Shop, page {number}</title><script src="/shop.js"></script>'
        page += f'<header><nav><ul>{menu}</ul></nav></header><main><h1>Shop</h1><ul class="products">{products}</ul>'
        return f"{page}<nav>{pages}</nav></main><footer><p>{texts[0]}</p></footer>".encode()

    listings = {f"/page/{number}" if number else "/": listing(number) for number in range(size)}

    async def serve(request):
        if request.path not in listings:
            return web.Response(status=404)
        return web.Response(body=listings[request.path], content_type="text/html", charset="utf-8")

    return serve


def app(_):
    """Script-built pages, each of which waits 50 ms for its data. Those under `/stuck` never get it.

    Those under `/plain` have no script.
    """

    async def serve(request):
        if request.path == "/app.js":
            return web.Response(text=_SCRIPT, content_type="text/javascript", headers={"Cache-Control": "max-age=600"})
        if request.path.startswith("/data/"):
            await asyncio.sleep(60 if "stuck" in request.path else 0.05)
            return web.json_response({"title": f"Loaded {request.path[5:]}", "text": _text(request.path, 200)})
        if request.path.startswith("/plain/"):
            return web.Response(text=f"<h1>Plain</h1><p>{_text(request.path, 200)}", content_type="text/html")
        known = request.path.startswith(("/page/", "/stuck/"))
        return web.Response(text=_SHELL, content_type="text/html") if known else web.Response(status=404)

    return serve


@contextlib.contextmanager
def serving(site, argument="", latency=0.0):
    """The address of a site: `serving(folder, path)`, `serving(generated, size)` or `serving(app)`."""
    command = [sys.executable, __file__, site.__name__, str(argument), str(latency)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield f"http://127.0.0.1:{process.stdout.readline().strip()}"
        finally:
            process.kill()


async def _serve(name, argument, latency):
    serve = globals()[name](argument)

    async def slowly(request):
        await asyncio.sleep(float(latency))
        return await serve(request)

    runner = web.ServerRunner(
        web.Server(slowly if float(latency) else serve, access_log=None, handler_cancellation=True)
    )
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0, backlog=1024).start()
    print(runner.addresses[0][1], flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    uvloop.run(_serve(*sys.argv[1:]))
