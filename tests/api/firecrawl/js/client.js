// Uses the SDK as an application would, and prints what it saw.
import assert from "node:assert";
import diagnostics from "node:diagnostics_channel";
import Firecrawl from "@mendable/firecrawl-js";

const [apiUrl, apiKey, site] = process.argv.slice(2);
assert(apiUrl.startsWith("http://127.0.0.1:"), "without a base URL, the SDK calls the hosted service");
assert(globalThis.WebSocket, "the watcher needs Node 22");

const sdk = new Firecrawl({ apiKey, apiUrl });
const titles = (pages) => pages.map((page) => page.metadata.title).sort();
const quickly = { pollInterval: 0.1 };
let requests = 0;
diagnostics.subscribe("http.client.request.start", () => requests++);

async function watch(client, id) {
  const pages = [];
  const ends = [];
  const watcher = client.watcher(id, { kind: "crawl" });
  watcher.on("document", (page) => pages.push(page));
  watcher.on("done", (end) => ends.push(end.status));
  watcher.on("error", (end) => ends.push(end.error));
  await watcher.start();
  watcher.close();
  return { titles: titles(pages), ends };
}

const seen = {};
const attributes = { type: "attributes", selectors: [{ selector: "a", attribute: "href" }] };
const page = await sdk.scrape(site, { formats: ["markdown", "links", attributes] });
seen.scrape = [page.metadata.title, page.metadata.statusCode, page.links.length, page.attributes.map((a) => a.values)];
seen.missing = (await sdk.scrape(`${site}/gone`)).metadata.statusCode;

const crawl = await sdk.crawl(site, { limit: 10, ...quickly });
seen.crawl = [crawl.status, titles(crawl.data), (await sdk.getCrawlErrors(crawl.id)).errors.length];
const batch = await sdk.batchScrape([`${site}/p0`, `${site}/p1`], { options: { formats: ["markdown"] }, ...quickly });
seen.batch = [batch.status, titles(batch.data)];

const watched = await sdk.startCrawl(site);
const before = requests;
seen.watch = { ...(await watch(sdk, watched.id)), polls: requests - before };
seen.wrongKey = await watch(new Firecrawl({ apiKey: "fc-wrong", apiUrl }), watched.id);

const { id } = await sdk.startCrawl(site, { delay: 60 });
const listed = (await sdk.getActiveCrawls()).crawls.some((active) => active.id === id);
seen.cancel = [listed, await sdk.cancelCrawl(id), (await sdk.getCrawlStatus(id)).status];

seen.map = (await sdk.map(site)).links.length;
const [hit] = (await sdk.search("tides", { scrapeOptions: { formats: ["markdown"] } })).web;
seen.search = [hit.description, hit.markdown.split("\n")[0]];
seen.refusal = await sdk.scrape(site, { formats: ["branding"] }).catch((e) => [e.status, e.code, e.details[0].path]);

console.log(JSON.stringify(seen));
