// The menu of a job's exports. It offers only those that would hold something.
import { download } from "../lib/api.js";
import { tell } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { done, hasText, isQueryJob } from "./progress.js";

/** For each format, its name and description, or false. `changes` counts a re-crawl's pages by change. */
function offers(job, changes) {
  const { request, counts } = job;
  const unchanged = request.changes_only ? (changes.same ?? 0) : 0;
  const hasPages = counts.ok > unchanged;
  const text = hasPages && hasText(job);
  const screenshots = hasPages && job.kind !== "map" && request.formats?.includes("screenshot");
  const hasRecords = hasPages && (job.summary.records?.count > 0 || request.formats?.includes("data"));
  const zipName = text && screenshots ? "Markdown files and screenshots" : text ? "Markdown files" : "Screenshots";
  const zipHolds = [text && "links between the pages", screenshots && "a PNG file for each page"].filter(Boolean);
  return {
    zip: (text || screenshots) && [zipName, `A zip, with ${zipHolds.join(" and ")}`],
    csv: hasRecords && ["CSV", "The records, for a spreadsheet"],
    records: hasRecords && ["Records", "One on each line, as JSON"],
    jsonl: done(job) > unchanged && ["JSON Lines", "Every result with all its fields"],
    chunks: (text || (hasText(job) && changes.removed > 0)) && ["Chunks", "Split at headings, for retrieval"],
    llms: hasPages && ["llms.txt", "An index of the pages"],
    "llms-full": text && ["llms-full.txt", "All the Markdown in one file"],
    "broken-links": counts.failed > 0 &&
      !isQueryJob(job) && ["Broken links", "Each dead URL, with the pages that link to it"],
  };
}

export const canExport = (job, changes) => Object.values(offers(job, changes)).some(Boolean);

export function showExports(root, job, changes) {
  const links = Object.entries(offers(job, changes))
    .filter(([, offer]) => offer)
    .map(([format, [name, about]]) => {
      const href = download(`v1/jobs/${job.id}/export`, { format });
      return h("a", { href, download: true, onclick: () => menu.close() }, h("b", name), h("small", about));
    });
  const menu = tell(root, "Export", h("div.menu", links));
}
