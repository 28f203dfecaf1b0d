// The list of jobs, and the view that filters it.
import { get } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { ago, count, counted, duration, label, moment, rough, seconds, timeLeft } from "../lib/format.js";
import { badge, choice, empty } from "../lib/components.js";
import { poll } from "../lib/poll.js";
import { KINDS } from "../form/schema.js";
import { elapsed, isActive, isQueryJob, pace, progressBar, subject } from "../job/progress.js";

const STATUSES = ["running", "queued", "completed", "partial", "failed", "cancelled"];

export const jobList = (jobs) => h("ul.jobs", jobs.map(row));

function row(job) {
  const { ok, failed } = job.counts;
  const created = seconds(job.created_at);
  const link = h(
    "a",
    { href: `#/jobs/${job.id}` },
    h(
      "div.what",
      h("b", { dir: "auto" }, subject(job)),
      h("small", { title: moment(created) }, `${label(job.kind)} · ${ago(created)}`),
    ),
    badge(job.status),
    h(
      "div.far",
      progressBar(job),
      h(
        "small",
        counted(ok, isQueryJob(job) ? "result" : "page"),
        failed > 0 && h("span.bad", ` · ${count(failed)} failed`),
      ),
    ),
    h("div.pace", timing(job)),
  );
  return h("li", { "data-key": job.id }, link);
}

function timing(job) {
  if (job.summary.waiting) return h("small", "Waiting for the site");
  if (!isActive(job))
    return [h("span", job.started_at && duration(elapsed(job))), h("small", job.error?.code ?? job.stop_reason)];
  const { rate, left } = pace(job);
  return job.status === "running" && [h("span", `${rough(rate)} pages/s`), h("small", left && timeLeft(left))];
}

export function firstJob() {
  const command = h("pre", "longline crawl https://example.org/");
  const start = h("a.button.primary", { href: "#/new" }, "Start a crawl");
  return empty(
    "No jobs yet",
    "Give Longline a site, and watch its pages arrive as clean Markdown.",
    start,
    h("p", "Or from a terminal:"),
    command,
  );
}

export async function jobsView({ root, signal }) {
  document.title = "Jobs · Longline";
  const [filters, list] = [h("div.row.spread"), h("section.card")];
  root.append(h("h1", "Jobs"), filters, list);

  const refresh = await poll(signal, async () => {
    const { status = "", kind = "", before } = Object.fromEntries(new URLSearchParams(location.hash.split("?")[1]));
    const place = (changes) => {
      const kept = Object.entries({ status, kind, ...changes }).filter(([, value]) => value);
      return `#/jobs?${new URLSearchParams(kept)}`;
    };
    const filter = (name, values, chosen) => {
      const options = [["", "All"], ...values.map((value) => [value, label(value)])];
      return choice(label(name), options, chosen, (value) => (location.hash = place({ [name]: value })));
    };
    show(filters, filter("status", STATUSES, status), filter("kind", Object.keys(KINDS), kind));

    const { jobs, next } = await get("v1/jobs", { status, kind, before }, signal);
    const none = status || kind || before ? empty("No such jobs", "Nothing matches these filters.") : firstJob();
    const turn = (text, changes) => h("a.button", { href: place(changes), onclick: () => scrollTo(0, 0) }, text);
    const pager = [before && turn("Newest"), next && turn("Older", { before: next })];
    show(list, jobs.length ? jobList(jobs) : none, (before || next) && h("footer.row", pager));
    return jobs.some(isActive) ? 1 : 3;
  });
  addEventListener("hashchange", refresh, { signal });
}
