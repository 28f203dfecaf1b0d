// A job's page.
import { account, get } from "../lib/api.js";
import { area } from "../lib/charts.js";
import { h, show } from "../lib/dom.js";
import { clock, count, duration, keyName, label, moment, rough, seconds, timeLeft } from "../lib/format.js";
import { card, notice, shortened, tile } from "../lib/components.js";
import { poll } from "../lib/poll.js";
import { fieldsOf } from "../form/schema.js";
import { jobActions } from "./actions.js";
import { causesCard, leftOutCard } from "./causes.js";
import { settingsCard, summaryCard, workersCard } from "./details.js";
import { recordsCard } from "./records.js";
import { explain, statusBadge } from "./status.js";
import { done, elapsed, isActive, isQueryJob, noteOf, pace, progressBar, subject } from "./progress.js";
import { followReader } from "../results/reader.js";
import { resultsCard } from "../results/list.js";

export async function jobView({ root, signal }, id) {
  const path = `v1/jobs/${id}`;
  const first = await get(path, {}, signal);

  document.title = `${subject(first)} · Longline`;
  const [top, side] = [h("div.view"), h("div.view")];
  const results = resultsCard(first, signal);
  const records = recordsCard(signal);
  let refresh = () => {};
  const actions = jobActions(root, id, () => refresh());
  root.append(top, records.element, h("div.columns", results.element, side));

  let insights = {}; // With the `job` as it was when they were read, and the time of that as `at`.
  refresh = await poll(signal, async () => {
    const job = await get(path, {}, signal);
    if (isStale(insights, job)) insights = { job, at: Date.now(), ...(await get(`${path}/insights`, {}, signal)) };
    const problem = explain(job, insights.causes);
    show(
      top,
      h("div.row.spread", heading(job, insights), actions.buttons(job, insights.changes)),
      problem && notice(problem.tone, problem.title, problem.text, actions.resumeButton(job)),
      tiles(job),
    );
    results.update(job, insights);
    show(
      side,
      progressCard(job, insights.progress),
      causesCard(insights.causes, results.showCause, actions.retryButton(job)),
      leftOutCard(job),
      summaryCard(job),
      workersCard(job, insights),
      settingsCard(job, await fieldsOf(`/v1/${job.kind}`)),
    );
    await records.update(job);
    return isActive(job) ? 1 : 5;
  });
  followReader(root, id, results, signal);
}

/** Counting causes costs more as a job grows, so a large one is counted less often: every 5 s at 100,000 results. */
function isStale(insights, job) {
  if (insights.job?.finished_at !== job.finished_at) return true;
  return isActive(job) && Date.now() - insights.at > done(job) / 20;
}

function heading(job, { owner }) {
  const note = noteOf(job);
  const since = job.summary.since ?? job.request.since?.match(/^[0-9a-f]{16}$/)?.[0]; // It may also be `last` or `none`.
  const about = [
    `${label(job.kind)} · `,
    h("code", job.id),
    ` · ${moment(seconds(job.created_at))}`,
    account.admin && ` · by ${keyName(owner)}`,
    since && [" · compared with ", h("a", { href: `#/jobs/${since}` }, `an earlier ${job.kind}`)],
  ];
  return h(
    "div.title",
    h("div.row", h("h1", shortened(subject(job))), statusBadge(job)),
    h("p.muted", about),
    note && h("p.note", { dir: "auto" }, note),
  );
}

function tiles(job) {
  const { ok, failed, skipped, queued } = job.counts;
  const { rate, left } = pace(job);
  const time = tile("Time", job.started_at ? duration(elapsed(job)) : "–", left && timeLeft(left));
  const failures = tile(
    "Failed",
    h("span", { class: failed > 0 && "bad" }, count(failed)),
    `${count(skipped)} skipped`,
  );
  const limit = job.request.max_pages && `limit ${count(job.request.max_pages)}`;
  const figures = isQueryJob(job)
    ? [tile("Results", count(ok)), failures, time]
    : [
        tile("Pages saved", count(ok), limit),
        failures,
        tile(isActive(job) ? "Queued" : "Not read", count(queued)),
        tile("Pages a second", rough(rate)),
        time,
      ];
  return h("dl.tiles", { "data-key": "tiles" }, figures);
}

function progressCard(job, progress) {
  if (isQueryJob(job) || progress.length < 2) return null;
  const start = Math.min(seconds(job.started_at ?? job.created_at), progress[0][0]);
  const ticks = [start, progress.at(-1)[0]].map((time) => clock(time, "medium"));
  const plot = area([[start, 0], ...progress], {
    name: `Results over time, ${count(done(job))} in all`,
    tone: "running",
    ticks,
  });
  return card("Progress", progressBar(job), plot);
}
