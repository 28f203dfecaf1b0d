// The card that lists, filters and searches a job's results. Its state lives in the address: see `pages.js`.
import { done, hasText, isActive, isQueryJob } from "../job/progress.js";
import { choice, empty, whenTyped } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { count, label } from "../lib/format.js";
import { parameters, viewLink } from "../lib/location.js";
import { PAGE, filterOf, isTextSearch, resultPages } from "./pages.js";
import { passageRow, resultRow } from "./rows.js";

/** The address's parameters, without those of an open result. */
function currentPlace() {
  const { at, from, ...place } = parameters();
  return place;
}

export function resultsCard(job, signal) {
  const pages = resultPages(job.id);
  const listLink = (place) => viewLink(`/jobs/${job.id}`, place);
  const rowLink = ({ seq, offset }, place) => viewLink(`/jobs/${job.id}/${seq}`, { ...place, at: offset });
  let insights = { changes: {}, causes: [] };
  let place = currentPlace();
  let shown = null; // Null before the first reply, and after an error.
  let loading = { controller: new AbortController() };

  const oninput = whenTyped(signal, () => {
    if (location.hash.startsWith(`#/jobs/${job.id}/`)) return; // A result was opened before the typing paused.
    const wanted = { find: text.value, in: where.value };
    location.replace(listLink({ ...wanted, ...(!isTextSearch(wanted) && filterOf(place)) }));
  });
  const text = h("input", { type: "search", "aria-label": "Find pages", "aria-keyshortcuts": "/", oninput });
  const where = h(
    "select",
    { "aria-label": "Where to look", oninput },
    h("option", { value: "" }, "by title or URL"),
    hasText(job) && h("option", { value: "text" }, "by text"),
  );
  const [filters, list] = [h("div.row"), h("div")];
  const header = h("header", filters, h("div.find", text, where));
  const element = h("section.card.results", { "aria-label": "Results" }, header, list);

  function showControls() {
    if (!oninput.isPending() && text.value !== (place.find ?? "")) text.value = place.find ?? "";
    if (!oninput.isPending()) where.value = place.in ?? "";
    text.placeholder = place.in ? 'Words, or "a phrase"' : "Find pages";
    const option = (name, value, amount) =>
      amount > 0 && [`${name}=${value}`, [value === "ok" ? "Saved" : label(value), h("small", count(amount))]];
    const outcomes = job.counts.ok < done(job) ? ["ok", "failed", "skipped"] : [];
    const options = [
      ["", "All"],
      ...["new", "changed", "removed"].map((change) => option("change", change, insights.changes[change])),
      ...outcomes.map((outcome) => option("outcome", outcome, job.counts[outcome])),
      place.error_code && [`error_code=${place.error_code}`, place.error_code],
    ].filter(Boolean);
    const chosen =
      Object.entries(filterOf(place))
        .find(([, value]) => value)
        ?.join("=") ?? "";
    const choose = (value) => {
      const kept = !isTextSearch(place) && { find: place.find, in: place.in };
      location.hash = listLink({ ...kept, ...Object.fromEntries(new URLSearchParams(value)) });
    };
    show(filters, options.length > 1 || chosen ? choice("Show", options, chosen, choose) : h("h2", "Results"));
  }

  /** With `earlier`, it only reads on from there. */
  function load(earlier) {
    loading.controller.abort();
    const controller = new AbortController();
    loading = { controller, finished: readAndShow(AbortSignal.any([signal, controller.signal]), earlier) };
  }

  async function readAndShow(stop, earlier) {
    if (!earlier?.unfinished) list.ariaBusy = "true";
    try {
      shown = await pages.read(place, stop, earlier);
      const { rows, unfinished } = shown;
      const items = rows.map((row) =>
        isTextSearch(place)
          ? passageRow(row, place.find, rowLink(row, place))
          : resultRow(job, row, rowLink(row, place)),
      );
      const body = rows.length ? h("ol.rows", { "data-key": "rows" }, items) : !unfinished && noRows();
      show(list, unfinished && h("p.none", unfinished), body, pager());
    } catch (error) {
      if (stop.aborted) return;
      shown = null;
      show(list, empty("The results cannot be shown", error.message));
    }
    list.ariaBusy = null;
    if (shown?.unfinished) await readAndShow(stop, shown);
  }

  function noRows() {
    if (Object.keys(place).some((name) => name !== "in"))
      return empty("Nothing matches", "Try other words, or another filter.");
    if (!isActive(job)) return empty("No results", done(job) ? "No page has changed." : "The job ended without any.");
    const when = isQueryJob(job) ? "They appear once they are ranked." : "Pages appear here as they are saved.";
    return empty("No results yet", when);
  }

  /** How many results the filter leaves, where that is known without reading them. */
  function total() {
    if (place.find) return undefined;
    if (place.change) return insights.changes[place.change];
    if (place.error_code) return insights.causes.find(({ code }) => code === place.error_code)?.count;
    if (!job.request.changes_only) return place.outcome ? job.counts[place.outcome] : done(job);
  }

  function pager() {
    const { rows, following } = shown;
    if (!place.start && !following) return null;
    const first = (Math.max(1, parseInt(place.page) || 1) - 1) * PAGE;
    const button = (name, isPossible, target) => {
      const onclick = async () => isPossible && !list.ariaBusy && (location.hash = listLink(await target()));
      return h("button.small", { "aria-disabled": !isPossible && "true", onclick }, name);
    };
    const range = `${count(first + 1)}–${count(first + rows.length)}${total() ? ` of ${count(total())}` : ""}`;
    const buttons = [
      button("Previous", place.start, async () => (await pages.previous(place, signal)).place),
      button("Next", following, () => pages.next(place, rows)),
    ];
    return h("footer.row.spread", { "data-key": "pager" }, h("small", range), h("div.row", buttons));
  }

  function follow() {
    if (listLink(currentPlace()) === listLink(place)) return;
    place = currentPlace();
    showControls();
    load();
  }
  addEventListener("hashchange", follow, { signal });

  return {
    element,
    link: () => listLink(place),

    update(latestJob, latestInsights) {
      const hasChangedState = latestJob.finished_at !== job.finished_at; // A resume may also take results away.
      [job, insights] = [latestJob, latestInsights];
      showControls();
      if (hasChangedState || (!shown && !list.ariaBusy)) load();
      else if (isActive(job) && !list.ariaBusy && !isTextSearch(place)) load(shown);
    },

    showCause(code) {
      location.hash = listLink({ error_code: code });
      element.scrollIntoView({ block: "nearest" });
    },

    /** The address of the result before (`step` -1) or after (1) an open one. The list turns its pages to follow. */
    async neighbour(seq, step) {
      await loading.finished;
      const { rows = [], following } = shown ?? {};
      const at = Number(parameters().at ?? 0);
      const index = rows.findIndex((row) => row.seq === seq && (row.offset ?? at) === at);
      const link = (row, rowPlace = place) => row && rowLink(row, rowPlace);
      if (isTextSearch(place)) return index < 0 ? undefined : link(rows[index + step]);
      if (index < 0) return link(await pages.beside(place, seq, step < 0, signal));
      if (rows[index + step]) return link(rows[index + step]);
      if (step > 0) return link(following, pages.next(place, rows));
      const previous = place.start && (await pages.previous(place, signal));
      return previous && link(previous.last, previous.place);
    },
  };
}
