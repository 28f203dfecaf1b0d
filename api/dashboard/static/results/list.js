// Browses, filters and searches a job's results. Only one page of them is ever in the document.
import { get } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, label } from "../lib/format.js";
import { choice, empty } from "../lib/components.js";
import { done, hasText, isActive, isQueryJob } from "../job/progress.js";
import { passageRow, resultRow } from "./rows.js";

const PAGE = 25;
const TYPING = 250; // Milliseconds of quiet before a search.

export function resultsCard(job, signal) {
  const path = `v1/jobs/${job.id}`;
  let changes = {};
  let filter = {}; // One of `outcome`, `error_code` and `change`.
  let starts = [0]; // The cursor of each page up to the one shown.
  let shown = { rows: [] };
  let loading = new AbortController();
  let timer;

  const oninput = () => {
    clearTimeout(timer);
    timer = setTimeout(() => narrow(filter.change || isSearch() ? {} : filter), TYPING);
  };
  const text = h("input", {
    type: "search",
    "aria-label": "Find pages",
    placeholder: "Find pages",
    "aria-keyshortcuts": "/",
    oninput,
  });
  const where = h(
    "select",
    { "aria-label": "Where to look", oninput },
    h("option", "by address"),
    hasText(job) && h("option", "by text"),
  );
  const [filters, list] = [h("div.row"), h("div")];
  const element = h(
    "section.card.results",
    { "aria-label": "Results" },
    h("header", filters, h("div.find", text, where)),
    list,
  );
  const isSearch = () => where.selectedIndex === 1 && text.value.trim() !== "";

  async function read(signal, { found = [], after = starts.at(-1) }) {
    const words = text.value.trim();
    if (isSearch()) {
      const search = { query: words, limit: PAGE, wait: 1 };
      const { passages, indexed, total, complete } = await get(`${path}/search`, search, signal);
      const items = passages.map((passage) => passageRow(job, passage, words));
      return {
        rows: passages,
        items,
        unfinished: !complete && `Searched ${count(indexed)} of ${count(total)} pages so far…`,
      };
    }
    const [route, rest] = filter.change ? ["changes", {}] : ["results", { max_chars: "0", url_contains: words }];
    // One more than a page tells whether there is a next. A reply may be short because its results are large.
    while (found.length <= PAGE) {
      const cursor = { ...filter, ...rest, after, limit: PAGE + 1 - found.length };
      const reply = await get(`${path}/${route}`, cursor, signal);
      [found, after] = [[...found, ...reply.results], reply.next];
      if (reply.done || !reply.results.length) break;
    }
    const rows = found.slice(0, PAGE);
    return { found, after, rows, items: rows.map((result) => resultRow(job, result)), more: found.length > PAGE };
  }

  /** With `earlier`, it only reads on from there. */
  async function load(earlier = {}) {
    loading.abort();
    loading = new AbortController();
    const stop = AbortSignal.any([signal, loading.signal]);
    if (!earlier.unfinished) list.ariaBusy = "true";
    try {
      shown = await read(stop, earlier);
      const { rows, items, unfinished } = shown;
      show(
        list,
        unfinished && h("p.none", unfinished),
        rows.length ? h("ol.rows", { "data-key": "rows" }, items) : !unfinished && nothing(),
        pager(),
      );
    } catch (error) {
      if (stop.aborted) return;
      shown = { rows: [] };
      show(list, empty("The results cannot be shown", error.message));
    }
    list.ariaBusy = null;
    if (shown.unfinished) load(shown);
  }

  function nothing() {
    if (text.value.trim() || Object.keys(filter).length)
      return empty("Nothing matches", "Try other words, or another filter.");
    if (isActive(job))
      return empty(
        "No results yet",
        isQueryJob(job) ? "They appear once they are ranked." : "Pages appear here as they are saved.",
      );
    return empty("No results", done(job) ? "No page has changed." : "The job ended without any.");
  }

  function pager() {
    if (starts.length === 1 && !shown.more) return null;
    const from = (starts.length - 1) * PAGE;
    const turn = (name, possible, next) => {
      const onclick = async () => {
        if (!possible || list.ariaBusy) return;
        starts = next;
        await load();
      };
      return h("button.small", { "aria-disabled": !possible && "true", onclick }, name);
    };
    const turns = [
      turn("Previous", from > 0, starts.slice(0, -1)),
      turn("Next", shown.more, [...starts, shown.rows.at(-1)?.seq]),
    ];
    return h(
      "footer.row.spread",
      { "data-key": "pager" },
      h("small", `${count(from + 1)}–${count(from + shown.rows.length)}`),
      h("div.row", turns),
    );
  }

  function showFilters() {
    const option = (name, value, amount) =>
      amount > 0 && [`${name}=${value}`, [value === "ok" ? "Saved" : label(value), h("small", count(amount))]];
    const outcomes = job.counts.ok < done(job) ? ["ok", "failed", "skipped"] : [];
    const options = [
      ["", "All"],
      ...["new", "changed", "removed"].map((change) => option("change", change, changes[change])),
      ...outcomes.map((outcome) => option("outcome", outcome, job.counts[outcome])),
      filter.error_code && [String(new URLSearchParams(filter)), filter.error_code],
    ];
    const choose = (value) => {
      if (value.startsWith("change") || isSearch()) text.value = "";
      narrow(Object.fromEntries(new URLSearchParams(value)));
    };
    const offered = options.filter(Boolean);
    show(
      filters,
      offered.length > 1 || filter.outcome
        ? choice("Show", offered, String(new URLSearchParams(filter)), choose)
        : h("h2", "Results"),
    );
  }

  function narrow(chosen) {
    [filter, starts] = [chosen, [0]];
    showFilters();
    return load();
  }

  return {
    element,
    async update(latest, latestChanges) {
      const turned = latest.finished_at !== job.finished_at; // A resume may also have taken results away.
      [job, changes] = [latest, latestChanges];
      showFilters();
      if (isSearch()) return;
      if (turned || !(shown.items || list.ariaBusy)) await load();
      else if (isActive(job) && !shown.more && !list.ariaBusy) await load(shown);
    },
    pick(code) {
      text.value = "";
      narrow({ error_code: code });
      element.scrollIntoView({ block: "nearest" });
    },
    neighbours(seq) {
      const seqs = [...new Set(shown.rows.map((row) => row.seq))];
      return seqs.includes(seq) ? [seqs[seqs.indexOf(seq) - 1], seqs[seqs.indexOf(seq) + 1]] : [];
    },
  };
}
