import asyncio
import threading

from tests.support.site import html


def paths(site, documents):
    return sorted(document.metadata.source_url.removeprefix(site.url) for document in documents)


def crawl(server, sdk, url, **options):
    return finished(server, sdk.start_crawl(url, **options).id, sdk.get_crawl_status)


def batch(server, sdk, urls, **options):
    return finished(server, sdk.start_batch_scrape(urls, **options).id, sdk.get_batch_scrape_status)


def finished(server, job_id, status):
    """The SDKs' own waiting takes whole seconds."""
    server.job(job_id, wait=120)
    return status(job_id)


def sitemap(site, *paths):
    entries = "".join(f"<url><loc>{site.url}{path}</loc></url>" for path in paths)
    site.reply("/sitemap.xml", body=f"<urlset>{entries}</urlset>", content_type="application/xml")


def hold(site, path):
    """Make a page wait until the event that this gives is set."""
    gate = threading.Event()

    async def page(_):
        while not gate.is_set():
            await asyncio.sleep(0.01)
        return html(path)

    site[path] = page
    return gate
