// One line of the list, for each kind of result.
import { h } from "../lib/dom.js";
import { bare } from "../lib/format.js";
import { badge } from "../lib/components.js";

const EXCERPT = 320;

function row(job, { seq, title, url }, marks, body) {
  const name = h("a", { href: `#/jobs/${job.id}/${seq}`, dir: "auto" }, title || bare(url));
  return h("li", h("div.what", name, title && h("small", bare(url)), body), h("div.marks", marks));
}

/** The row shows the address already. */
function withoutAddress(message, url) {
  return message
    .split(" ")
    .map((word, index) => (word !== url ? word : index ? "it" : "It"))
    .join(" ");
}

export function resultRow(job, result) {
  const { error, outcome, change, snippet, excerpt, published, providers, bucket } = result;
  const text = excerpt || snippet;
  const source = [published?.slice(0, 10), bucket !== job.kind && bucket, providers?.join(", ")]
    .filter(Boolean)
    .join(" · ");
  const body = [
    text && h(job.kind === "code" ? "pre" : "p", { dir: "auto" }, text),
    source && h("small", source),
    error && h("p", withoutAddress(error.message, result.url)),
  ];
  const marks = [
    job.kind === "research" && result.score != null && badge("running", `score ${result.score.toFixed(2)}`),
    result.line && badge("queued", `line ${result.line}`),
    result.rendered && badge("queued", "Browser"),
    change ? badge(change) : error && badge(outcome, error.code),
  ];
  return row(job, result, marks, body);
}

/** A passage from the search of a job's pages, around the first of the words and with all of them marked. */
export function passageRow(job, passage, query) {
  const words = new RegExp(`(${(query.match(/[\p{L}\p{N}_]{2,}/gu) ?? ["$^"]).join("|")})`, "iu");
  const prose = passage.text.replace(/^#+ .*\n/, "").replace(/\[([^[\]]*)\]\([^\s()]*\)/g, "$1"); // No heading or link targets.
  const start = Math.max(0, prose.search(words) - EXCERPT / 4);
  const parts = `${start ? "…" : ""}${prose.slice(start, start + EXCERPT)}`.split(words);
  const text = h(
    "p",
    { dir: "auto" },
    passage.heading && h("b", `${passage.heading}: `),
    parts.map((part, index) => (index % 2 ? h("mark", part) : part)),
  );
  return row(job, passage, null, text);
}
