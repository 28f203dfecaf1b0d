// One result in full: its Markdown rendered beside its source. The address `#/jobs/ID/SEQ` opens it.
import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { count, moment, seconds } from "../lib/format.js";
import { badge, choice, copyButton, dialog, empty, facts, webLink } from "../lib/components.js";

// The only HTML that the dashboard takes from anywhere. `preview.py` writes it, with all of a page's own text escaped.
const rules = { createHTML: (html) => html };
const policy = globalThis.trustedTypes?.createPolicy("preview", rules) ?? rules;
const DIFF_LINES = 5_000;

/** `neighbours(seq)` gives the results before and after one in the list. */
export function followReader(root, id, neighbours, signal) {
  const home = `#/jobs/${id}`;
  let element;

  async function open(seq, offset = 0) {
    const place = location.hash;
    const result = await get(`v1/jobs/${id}/preview/${seq}`, { offset }, signal).catch((error) => error);
    if (signal.aborted || location.hash !== place) return;
    if (!element?.open) {
      element = dialog(root, "Result");
      element.classList.add("reader");
      element.onclose = () => location.hash.startsWith(`${home}/`) && !element.open && location.replace(home);
    }
    const [previous, next] = neighbours(seq).map((other) => other && (() => location.replace(`${home}/${other}`)));
    const step = (text, name, onclick) =>
      h("button", { "aria-label": name, title: name, disabled: !onclick, onclick }, text);
    const close = h("button", { onclick: () => element.close() }, "Close");
    const buttons = h("div.row", step("←", "Previous result", previous), step("→", "Next result", next), close);
    element.onkeydown = (event) =>
      !event.altKey &&
      !event.shiftKey &&
      event.target.tagName !== "PRE" &&
      { ArrowLeft: previous, ArrowRight: next }[event.key]?.();
    const [title, ...body] =
      result instanceof Error
        ? [h("div"), empty("This cannot be shown", result.message)]
        : content(result, offset, (to) => open(seq, to));
    element.replaceChildren(h("header", title, buttons), ...body);
    close.focus();
  }

  function follow() {
    const seq = Number(location.hash.match(/^#\/jobs\/\w+\/(\d+)$/)?.[1]);
    if (seq) open(seq);
    else element?.close();
  }
  addEventListener("hashchange", follow, { signal });
  follow();
}

function content(result, offset, readFrom) {
  const { title, url, outcome, change, error, next_offset, total_chars } = result;
  const about = [
    result.status_code && `HTTP ${result.status_code}`,
    result.depth != null && `depth ${result.depth}`,
    moment(seconds(result.fetched_at)),
  ];
  const part = (offset > 0 || next_offset) && [
    h("small", `Characters ${count(offset + 1)}–${count(next_offset ?? total_chars)} of ${count(total_chars)}`),
    offset > 0 && h("button.small", { onclick: () => readFrom(0) }, "Start"),
    next_offset && h("button.small", { onclick: () => readFrom(next_offset) }, "Read on"),
  ];
  const marks = h(
    "div.row",
    error && badge(outcome, error.code),
    change && badge(change),
    part,
    h("small", about.filter(Boolean).join(" · ")),
  );
  const tabs = tabsOf(result);
  const [bar, panel] = [h("div.row.spread"), h("div.panel")];
  function choose(name) {
    const focused = bar.contains(document.activeElement);
    bar.replaceChildren(
      choice(
        "Format",
        Object.keys(tabs).map((tab) => [tab, tab]),
        name,
        choose,
      ),
      marks,
    );
    panel.replaceChildren(tabs[name]());
    if (focused) bar.querySelector("[aria-pressed=true]").focus();
  }
  choose(Object.keys(tabs)[0]);
  return [h("div.title", h("h2", { dir: "auto" }, title || "Untitled"), webLink(url)), bar, panel];
}

/** What the result has, the most telling first. */
function tabsOf(result) {
  const { markdown, preview, diff, text, html, raw_html, links, screenshot, error, metadata, ...rest } = result;
  const { anchors, ...about } = metadata ?? {}; // Anchors are for programs, and may run to thousands.
  const tabs = {
    Error: error && (() => empty(error.code, error.message)),
    Changes: diff && (() => changes(diff)),
    Markdown: markdown && (() => h("div.beside", rendered(preview), source("Source", markdown))),
    Snippet: rest.snippet && !markdown && (() => source("Snippet", rest.snippet)),
    Text: text && (() => source("Text", text)),
    HTML: html && (() => source("HTML", html)),
    "Raw HTML": raw_html && (() => source("Raw HTML", raw_html)),
    Links: Array.isArray(links) && (() => source("Links", links.join("\n"))),
    Screenshot: screenshot && (() => pane(h("img", { alt: "The page in the browser", src: screenshot }))),
    Details: () => pane(facts({ ...about, ...rest })),
  };
  return Object.fromEntries(Object.entries(tabs).filter(([, build]) => build));
}

const pane = (...children) => h("div.pane", { tabindex: 0 }, children);

function rendered(preview) {
  const article = h("article.prose", { dir: "auto" });
  article.innerHTML = policy.createHTML(preview);
  return pane(article);
}

function source(name, text) {
  const block = h("pre", text);
  return h("div.pane.source", { tabindex: 0 }, h("div.row.spread", h("small", name), copyButton(block)), block);
}

function changes(diff) {
  const lines = diff.split("\n").slice(2);
  const states = { "+": "new", "-": "removed", "@": "queued" };
  const rest = lines.length > DIFF_LINES && h("p.muted", `The JSON Lines export has all ${count(lines.length)} lines.`);
  return pane(
    h(
      "div.diff",
      lines.slice(0, DIFF_LINES).map((line) => h("div", { "data-state": states[line[0]] }, line)),
    ),
    rest,
  );
}
