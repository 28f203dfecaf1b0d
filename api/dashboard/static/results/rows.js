// One line of the list, for each kind of result.
import { badge, shortened } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { counted, readableUrl } from "../lib/format.js";
import { matches } from "./highlight.js";

const EXCERPT = 280;
const EXCERPT_LEAD = 50; // Characters before the first match.

function row({ title, url }, href, badges, body) {
  const address = shortened(readableUrl(url));
  const name = h("a", { href, dir: "auto" }, title || address);
  return h("li", h("div.what", name, title && h("small", address), body), h("div.badges", badges));
}

/** The row shows the address already. */
function withoutAddress(message, url) {
  return message
    .split(" ")
    .map((word, index) => (word !== url ? word : index ? "it" : "It"))
    .join(" ");
}

export function resultRow(job, result, href) {
  const { error, outcome, change, snippet, excerpt, published, providers, bucket, referrer, duplicate_of } = result;
  const text = excerpt || snippet;
  const source = [published?.slice(0, 10), bucket !== job.kind && bucket, providers?.join(", ")]
    .filter(Boolean)
    .join(" · ");
  const body = [
    text && h(job.kind === "code" ? "pre" : "p", { dir: "auto" }, text),
    source && h("small", source),
    duplicate_of && h("small", shortened(`A copy of ${readableUrl(duplicate_of)}`)),
    error && !duplicate_of && h("p", withoutAddress(error.message, result.url)),
    outcome === "failed" && referrer && h("small", shortened(`Linked from ${readableUrl(referrer)}`)),
  ];
  const badges = [
    job.kind === "research" && result.score != null && badge("running", `score ${result.score.toFixed(2)}`),
    result.line && badge("queued", `line ${result.line}`),
    result.record_count && badge("queued", counted(result.record_count, "record")),
    result.rendered && badge("queued", "Browser"),
    change ? badge(change) : error && badge(outcome, error.code),
  ];
  return row(result, href, badges, body);
}

/** A hit of the text search: an excerpt around its first match, with the matches marked. */
export function passageRow(passage, query, href) {
  const prose = withoutMarkup(passage.text);
  const first = matches(prose, query)[0]?.[0] ?? 0;
  const space = first > EXCERPT_LEAD ? prose.indexOf(" ", first - EXCERPT_LEAD) : -1;
  const start = space < first ? space + 1 : first;
  const excerpt = `${start ? "…" : ""}${prose.slice(start, start + EXCERPT)}${prose.length > start + EXCERPT ? "…" : ""}`;
  let shown = 0;
  const marked = matches(excerpt, query).map(([from, to]) => [
    excerpt.slice(shown, from),
    h("mark", excerpt.slice(from, (shown = to))),
  ]);
  const heading = passage.heading && h("small", shortened(passage.heading));
  return row(passage, href, null, [heading, h("p", { dir: "auto" }, marked, excerpt.slice(shown))]);
}

const withoutMarkup = (markdown) =>
  markdown
    .replace(/!?\[((?:\\.|[^[\]\\])*)\]\((?:\\.|[^\s()\\])*\)/g, "$1")
    .replace(/^#+ |^```.*|<br>|\| -{3}[-| ]*/gm, " ")
    .replace(/\\([!-~])|\*+|`/g, "$1")
    .replace(/\s+/g, " ")
    .trim();
