// The tabs of an open result: one for each format that it has.
import { get } from "../lib/api.js";
import { copyButton, empty, facts } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";

// The only HTML that the dashboard takes from anywhere. `preview.py` writes it, with all of a page's own text escaped.
const rules = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("preview", rules) ?? rules;
const DIFF_LINES = 5_000;
const SOURCE_CHARS = 200_000; // Laying out more would freeze the page for seconds.

/** Functions that build each tab, by its name, the most telling first. `hitOffset` is null unless a search led here. */
export function tabsOf(jobId, result, hitOffset) {
  const { markdown, text, html, raw_html, links, screenshot, error, metadata, records, data, ...rest } = result;
  const { preview, preview_line, part, parts, previous_offset, next_offset, diff, word_diff, ...fields } = rest;
  const { anchors, ...declared } = metadata ?? {}; // Anchors are for programs, and may run to thousands.
  const json = (name, value) =>
    value && Object.keys(value).length && (() => source(name, JSON.stringify(value, null, 2)));
  const tabs = {
    Error: error && (() => empty(error.code, error.message)),
    Changes: diff && (() => changes(diff)),
    "Changed words": word_diff && (() => changedWords(word_diff)),
    Markdown: markdown && (() => h("div.beside", rendered(preview), markdownSource(jobId, result))),
    Snippet: rest.snippet && !markdown && (() => source("Snippet", rest.snippet)),
    Text: text && (() => source("Text", text, { target: markdown ? 0 : (hitOffset ?? 0) })),
    Summary: rest.summary && (() => source("Summary", rest.summary)),
    Records: json("Records", records),
    "Record errors": json("What could not be read", rest.record_errors),
    Data: json("What the page declares", data),
    HTML: html && (() => source("HTML", html)),
    "Raw HTML": raw_html && (() => source("Raw HTML", raw_html)),
    Links: Array.isArray(links) && (() => source("Links", links.join("\n"))),
    Screenshot: screenshot && (() => image(screenshot, result.seq)),
    Details: () => pane(facts({ ...declared, ...fields })),
  };
  return Object.fromEntries(Object.entries(tabs).filter(([, build]) => build));
}

const pane = (...children) => h("div.pane", { tabindex: 0 }, children);

function rendered(preview) {
  const article = h("article.prose", { dir: "auto" });
  article.innerHTML = policy.createHTML(preview);
  return pane(article);
}

/** A long page comes in parts, so Copy fetches the whole. */
function markdownSource(jobId, { seq, markdown, parts, preview_line }) {
  const whole = async () => (await get(`v1/jobs/${jobId}/results`, { after: seq - 1, limit: 1 })).results[0].markdown;
  const target = markdown.split("\n", preview_line).join("\n").length;
  return source("Source", markdown, { target, whole: parts > 1 ? whole : undefined });
}

/** `target` is the position of a search's hit. Copy takes the `whole` text, however much of it is shown. */
function source(name, text, { target = 0, whole = () => text } = {}) {
  const end = target + SOURCE_CHARS;
  const block = h("pre", text.slice(0, target), h("span", { "data-target": true }), text.slice(target, end));
  const cut = text.length > end && h("p.muted", `Copy takes all ${count(text.length)} characters.`);
  return h("div.pane.source", { tabindex: 0 }, h("div.row.spread", h("small", name), copyButton(whole)), block, cut);
}

function image(src, seq) {
  const save = h("a.button", { href: src, download: `screenshot-${seq}.png` }, "Save image");
  return pane(h("div.row.tools", save), h("img", { alt: "The page in the browser", src }));
}

function changes(diff) {
  const states = { "+": "new", "-": "removed", "@": "queued" };
  return diffPane(diff.split("\n").slice(2), (line) => h("div", { "data-state": states[line[0]] }, line));
}

function changedWords(diff) {
  const mark = (part, index) => {
    if (index % 2 === 0) return part;
    const [tag, state] = part[0] === "[" ? ["del", "removed"] : ["ins", "new"];
    return h(tag, { "data-state": state }, part.slice(2, -2));
  };
  return diffPane(diff.split("\n"), (line) => h("div", line.split(/(\[-.*?-\]|\{\+.*?\+\})/).map(mark)));
}

function diffPane(lines, draw) {
  const rest = lines.length > DIFF_LINES && h("p.muted", `The JSON Lines export has all ${count(lines.length)} lines.`);
  return pane(h("div.diff", lines.slice(0, DIFF_LINES).map(draw)), rest);
}
