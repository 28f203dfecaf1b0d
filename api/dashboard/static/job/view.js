// A job's page.
import { get } from "../lib/api.js";
import { area } from "../lib/charts.js";
import { h, show } from "../lib/dom.js";
import { clock, count, duration, label, moment, rough, seconds, timeLeft } from "../lib/format.js";
import { badge, card, tile } from "../lib/components.js";
import { poll } from "../lib/poll.js";
import { fieldsOf } from "../form/schema.js";
import { jobActions } from "./actions.js";
import { causesCard, leftOutCard } from "./causes.js";
import { settingsCard, summaryCard } from "./details.js";
import { standing } from "./status.js";
import { done, elapsed, isActive, isQueryJob, pace, progressBar, subject } from "./progress.js";
import { followReader } from "../results/reader.js";
import { resultsCard } from "../results/list.js";

export async function jobView({ root, signal }, id) {
  const path = `v1/jobs/${id}`;
  const first = await get(path, {}, signal);

  document.title = `${subject(first)} · Longline`;
  const [top, side] = [h("div.view"), h("div.view")];
  const results = resultsCard(first, signal);
  let refresh = () => {};
  const actions = jobActions(root, id, () => refresh());
  root.append(top, h("div.columns", results.element, side));

  let known = {};
  refresh = await poll(signal, async () => {
    const job = await get(path, {}, signal);
    show(top, heading(job, actions), standing(job, actions.resume), tiles(job));
    if (isStale(known, job)) known = { job, at: Date.now(), ...(await get(`${path}/insights`, {}, signal)) };
    await results.update(job, known.changes);
    show(
      side,
      progressCard(job, known.progress),
      causesCard(job, known.causes, results.pick, actions.resume),
      leftOutCard(job),
      summaryCard(job),
      settingsCard(job, await fieldsOf(`/v1/${job.kind}`)),
    );
    return isActive(job) ? 1 : 10;
  });
  followReader(root, id, results.neighbours, signal);
}

/** Counting causes costs more as a job grows, so a large one is counted less often: every 5 s at 100,000 results. */
function isStale(known, job) {
  if (known.job?.finished_at !== job.finished_at) return true;
  return done(known.job) !== done(job) && Date.now() - known.at > done(job) / 20;
}

function heading(job, actions) {
  const { since } = job.request;
  const about = [`${label(job.kind)} · `, h("code", job.id), ` · ${moment(seconds(job.created_at))}`];
  const base = since && [" · compared with ", h("a", { href: `#/jobs/${since}` }, "an earlier crawl")];
  const title = h(
    "div.title",
    h("div.row", h("h1", { dir: "auto" }, subject(job)), badge(job.status)),
    h("p.muted", about, base),
  );
  return h("div.row.spread", title, actions.buttons(job));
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
  const start = Math.min(seconds(job.started_at), progress[0][0]);
  const ticks = [start, progress.at(-1)[0]].map((time) => clock(time, "medium"));
  const plot = area([[start, 0], ...progress], {
    name: `Results over time, ${count(done(job))} in all`,
    tone: "running",
    ticks,
  });
  return card("Progress", progressBar(job), plot);
}
