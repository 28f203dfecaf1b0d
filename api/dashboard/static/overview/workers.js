// Each worker's load and jobs, and the workers that died.
import { badge, card } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { ago, count, counted, readableUrl } from "../lib/format.js";

const SHOWN_JOBS = 4;

export function workersCard({ workers, lost_workers }, flower) {
  const rows = [...workers.map(liveRow), ...lost_workers.map(lostRow)];
  const list = rows.length ? h("ul.states", { "aria-label": "Workers" }, rows) : h("p.none", "None is running.");
  return card("Workers", null, list, flower && h("footer.row", flower));
}

function liveRow({ name, running, cpu_percent, memory_mb, browser }) {
  const load = [
    `${Math.round(cpu_percent)}% CPU`,
    `${count(memory_mb)} MB`,
    browser.running ? `browser: ${counted(browser.tabs, "tab")}, ${count(browser.memory_mb)} MB` : "browser off",
  ];
  const links = running.map(({ id, subject }) => h("a.name", { href: `#/jobs/${id}` }, readableUrl(subject)));
  const rest = links.splice(SHOWN_JOBS);
  const more = rest.length > 0 && h("details", h("summary", counted(rest.length, "more job")), rest);
  return h(
    "li",
    { "data-key": name },
    h("div.what", h("b", { title: name }, name), h("small", load.join(" · ")), links, more),
    running.length ? badge("running", counted(running.length, "job")) : badge("queued", "Idle"),
  );
}

function lostRow({ name, seen_at }) {
  const about = h("div.what", h("b", { title: name }, name), h("small", `Last heard from ${ago(seen_at)}`));
  return h("li", { "data-key": name }, about, badge("failed", "Lost"));
}
