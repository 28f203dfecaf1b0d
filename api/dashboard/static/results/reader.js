// One result in full, in a dialog. `#/jobs/ID/SEQ` opens it.
//
// `?at=OFFSET` opens it at a hit of the text search, and `?from=OFFSET` at a later part of a long page.
import { get } from "../lib/api.js";
import { badge, choice, dialog, empty, shortened, webLink } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { moment, readableUrl, seconds } from "../lib/format.js";
import { parameters, viewLink } from "../lib/location.js";
import { reveal } from "./highlight.js";
import { isTextSearch } from "./pages.js";
import { tabsOf } from "./tabs.js";

/** `list` is the card of results, which knows what comes before and after. */
export function followReader(root, id, list, signal) {
  const openSeq = () => Number(location.hash.match(/^#\/jobs\/\w+\/(\d+)/)?.[1]);
  let element;

  async function open(seq) {
    const [address, { at, from }] = [location.hash, parameters()];
    const preview = get(`v1/jobs/${id}/preview/${seq}`, { offset: from ?? at }, signal);
    const result = await preview.catch((error) => error);
    if (signal.aborted || location.hash !== address) return;
    if (!element?.open) {
      element = dialog(root, "Result");
      element.classList.add("reader");
      element.onclose = () => !signal.aborted && openSeq() && !element.open && location.replace(list.link());
    }
    const [previous, next] = [stepButton("←", "Previous result", seq, -1), stepButton("→", "Next result", seq, 1)];
    const close = h("button", { onclick: () => element.close() }, "Close");
    const buttons = h("div.row", previous, next, close);
    element.onkeydown = (event) => {
      if (event.altKey || event.shiftKey || event.target.closest("pre, .scroll, input")) return;
      ({ ArrowLeft: previous, ArrowRight: next })[event.key]?.click();
    };
    if (result instanceof Error)
      element.replaceChildren(h("header", h("div"), buttons), empty("This cannot be shown", result.message));
    else fill(element, id, result, buttons);
    close.focus();
  }

  function stepButton(text, name, seq, step) {
    const target = list.neighbour(seq, step).catch(() => null);
    const onclick = () => target.then((address) => address && location.replace(address));
    const button = h("button", { "aria-label": name, title: name, onclick }, text);
    target.then((address) => (button.disabled = !address));
    return button;
  }

  const follow = () => (openSeq() ? open(openSeq()) : element?.close());
  addEventListener("hashchange", follow, { signal });
  follow();
}

function fill(element, id, result, buttons) {
  const place = parameters();
  const isHit = isTextSearch(place) && !place.from;
  const tabs = tabsOf(id, result, isHit ? Number(place.at ?? 0) : null);
  const names = Object.keys(tabs);
  const [bar, panel] = [h("div.row.spread"), h("div.panel")];
  const title = h("div.title", h("h2", { dir: "auto" }, result.title || "Untitled"), urlLink(result.url));
  element.replaceChildren(h("header", title, buttons), ...origins(result), bar, panel);

  function choose(name) {
    const hadFocus = bar.contains(document.activeElement);
    const options = names.map((tab) => [tab, tab]);
    bar.replaceChildren(choice("Format", options, name, choose), about(id, result, name === "Markdown"));
    panel.replaceChildren(tabs[name]());
    if (hadFocus) bar.querySelector("[aria-pressed=true]").focus();
    // The rendered page comes last, so that it is the one in view where the two share a scrollbar.
    if (isHit) reveal([...panel.querySelectorAll(".source > pre, article")].reverse(), place.find);
  }
  choose((isHit || place.from) && names.includes("Markdown") ? "Markdown" : names[0]);
}

const urlLink = (url) => webLink(url, shortened(readableUrl(url)));

function origins({ referrer, duplicate_of }) {
  const line = (text, url) => url && h("small.origin", h("span", text), urlLink(url));
  return [line("A copy of", duplicate_of), line("Linked from", referrer)].filter(Boolean);
}

function about(id, result, showParts) {
  const { seq, outcome, change, error, part, parts, previous_offset, next_offset } = result;
  const facts = [
    result.status_code && `HTTP ${result.status_code}`,
    result.depth != null && `depth ${result.depth}`,
    moment(seconds(result.fetched_at)),
  ];
  const partButton = (text, offset) => {
    const onclick = () => location.replace(viewLink(`/jobs/${id}/${seq}`, { ...parameters(), from: String(offset) }));
    return offset !== null && h("button.small", { onclick }, text);
  };
  const pager = showParts &&
    parts > 1 && [
      h("small", `Part ${part} of ${parts}`),
      partButton("Previous part", previous_offset),
      partButton("Read on", next_offset),
    ];
  const badges = [error && badge(outcome, error.code), change && badge(change)];
  return h("div.row", badges, pager, h("small", facts.filter(Boolean).join(" · ")));
}
