// Selecting jobs, over several pages too, and cancelling or deleting them together.
import { isActive, subject } from "../job/progress.js";
import { get, post } from "../lib/api.js";
import { ask, tell, tellFailure, withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";

const BATCH = 1_000; // The most jobs that the API takes in one request.

/** `redraw()` is called when the selection changes, and `reload()` when jobs have changed. */
export function jobSelection(root, redraw, reload) {
  const selected = new Map(); // Jobs by id, as last seen.

  function set(jobs, isSelected) {
    for (const job of jobs) isSelected ? selected.set(job.id, job) : selected.delete(job.id);
    redraw();
  }

  function box(name, jobs) {
    const checked = jobs.every(({ id }) => selected.has(id));
    const onclick = ({ target }) => set(jobs, target.checked);
    return h("label.select", h("input", { type: "checkbox", "aria-label": name, checked, onclick }));
  }

  /** The ids are fixed here, so that a job which arrives later is never deleted unseen. */
  async function selectAll(query) {
    let before;
    do {
      const page = await get("v1/jobs", { ...query, before, limit: BATCH });
      set(page.jobs, true);
      before = page.next;
    } while (before);
  }

  async function apply(action, jobs) {
    const refusals = [];
    for (let start = 0; start < jobs.length; start += BATCH) {
      const batch = jobs.slice(start, start + BATCH);
      const { errors } = await post(`v1/jobs/${action}`, { ids: batch.map(({ id }) => id) });
      refusals.push(...Object.values(errors).filter(({ code }) => code !== "job_not_found"));
    }
    selected.clear();
    reload();
    const reasons = refusals.map(({ message }) => h("li", withCode(message)));
    if (reasons.length) tell(root, `${counted(reasons.length, "job")} stayed as before`, h("ul", reasons));
  }

  function confirm(verb, jobs, warning) {
    const title = `${verb} ${counted(jobs.length, "job")}?`;
    ask(root, title, h("p", warning), `${verb} ${counted(jobs.length, "job")}`, () =>
      apply(verb.toLowerCase(), jobs),
    ).classList.add("danger");
  }

  /** The bar above a page of `jobs`, of which `query` matches `total`. */
  function bar(jobs, total, query) {
    for (const job of jobs) if (selected.has(job.id)) selected.set(job.id, job);
    const chosen = [...selected.values()];
    const unfinished = chosen.filter(isActive);
    const button = (text, onclick) => h("button.small", { onclick }, text);
    const failed = (error) => tellFailure(root, error);
    const actions = chosen.length > 0 && [
      chosen.length < total && button(`Select all ${count(total)}`, () => selectAll(query).catch(failed)),
      button("Clear", () => set(chosen, false)),
      unfinished.length > 0 && button("Cancel…", () => confirm("Cancel", unfinished, "What they have saved stays.")),
      button("Delete…", () => confirm("Delete", chosen, "This also deletes their results, and cannot be undone.")),
    ];
    const summary = chosen.length ? `${count(chosen.length)} of ${count(total)} selected` : counted(total, "job");
    return h("header.selection", box("Select all on this page", jobs), h("b", summary), h("div.row", actions));
  }

  return { bar, checkbox: (job) => box(`Select ${subject(job)}`, [job]), clear: () => selected.clear() };
}
