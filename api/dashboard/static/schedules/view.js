// One schedule: what it runs and when, what can be done with it, and its runs.
import { chosen, fieldsOf } from "../form/schema.js";
import { elapsed, isActive } from "../job/progress.js";
import { statusBadge } from "../job/status.js";
import { get, patch, post, remove } from "../lib/api.js";
import { ask, card, empty, facts, notice, table, tellFailure, tile } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { cause, count, counted, duration, label, moment, seconds } from "../lib/format.js";
import { currentPage, pageQuery, pager } from "../lib/pager.js";
import { poll } from "../lib/poll.js";
import { changeCounts, nextRun, when, workerNotice } from "./parts.js";

export async function scheduleView({ root, signal }, id) {
  const path = `v1/schedules/${id}`;
  const content = h("div.view"); // Apart from `root`, so that a refresh leaves dialogs open.
  root.append(content);

  function button(text, action, disabled = false) {
    const onclick = ({ detail: clicks }) =>
      clicks > 1 ||
      action()
        .catch((error) => tellFailure(root, error))
        .finally(refresh);
    return h("button", { onclick, disabled }, text);
  }

  function askToDelete() {
    const warning = h("p", "This erases its credentials and cancels an unfinished run. Past runs stay as jobs.");
    const action = () => remove(path).then(() => (location.hash = "#/schedules"));
    ask(root, "Delete this schedule?", warning, "Delete", action).classList.add("danger");
  }

  const actions = ({ paused, revoked, last_run: last }) =>
    h(
      "div.row",
      !revoked && [
        button("Run now", () => post(`${path}/run`), Boolean(last && isActive(last))),
        button(paused ? "Resume" : "Pause", () => patch(path, { paused: !paused })),
        h("a.button", { href: `#/schedules/${id}/edit` }, "Edit"),
      ],
      h("button", { onclick: askToDelete }, "Delete"),
    );

  const refresh = await poll(signal, async () => {
    const page = currentPage();
    const [schedule, runs] = await Promise.all([
      get(path, {}, signal),
      get("v1/jobs", { schedule: id, ...pageQuery(page) }, signal),
    ]);
    const { name, kind, request, last_run: last } = schedule;
    const settings = chosen(await fieldsOf(`/v1/${kind}`), request);
    document.title = `${name} · Longline`;
    show(
      content,
      h("div.row.spread", h("div.title", h("h1", h("bdi", name)), h("p.muted", when(schedule))), actions(schedule)),
      !schedule.paused && workerNotice(schedule.warning),
      last?.error && notice("failed", "The last run failed", last.error.message),
      tiles(schedule),
      card("Runs", null, history(runs.jobs), pager(`/schedules/${id}`, page, runs.total)),
      card(`${label(kind)} settings`, h("small", "Other than defaults"), h("div.body", facts(settings))),
    );
    return last && isActive(last) ? 1 : 3;
  });
  addEventListener("hashchange", refresh, { signal });
}

function tiles(schedule) {
  const { next_run_at: due, cron, keep_runs } = schedule;
  return h(
    "dl.tiles",
    tile("Next run", nextRun(schedule), due && moment(seconds(due))),
    tile("Cron", cron, schedule.timezone),
    tile("Keeps", counted(keep_runs, "run"), "Older ones are deleted"),
  );
}

function history(jobs) {
  if (!jobs.length) return empty("No runs yet", "The first run finds everything new. Later ones show what changed.");
  const row = (job) => [
    [
      h("a", { href: `#/jobs/${job.id}` }, moment(seconds(job.created_at))),
      h("small.remark", cause(job.error?.code ?? job.stop_reason)),
    ],
    statusBadge(job),
    changeCounts(job),
    count(job.counts.ok),
    count(job.counts.failed),
    job.started_at && duration(elapsed(job)),
  ];
  return table(["Started", "Status", "Changes", "Read", "Failed", "Took"], jobs.map(row));
}
