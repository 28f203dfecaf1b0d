// Jobs as a list, for the overview and for the page of all jobs.
import { elapsed, isActive, isQueryJob, noteOf, pace, progressBar, subject } from "../job/progress.js";
import { heldUpUntil, statusBadge } from "../job/status.js";
import { account } from "../lib/api.js";
import { empty, shortened } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { ago, count, counted, duration, keyName, label, moment, rough, seconds, timeLeft } from "../lib/format.js";

/** `checkbox(job)` gives a row its checkbox, if jobs can be selected. */
export function jobList(jobs, checkbox) {
  const rows = jobs.map((job) => h("li", { "data-key": job.id }, checkbox?.(job), jobLink(job)));
  return h("ul.jobs", rows);
}

function jobLink(job) {
  const { ok, failed } = job.counts;
  const created = seconds(job.created_at);
  const about = [label(job.kind), ago(created), account.admin && keyName(job.owner), noteOf(job)?.slice(0, 200)];
  return h(
    "a",
    { href: `#/jobs/${job.id}` },
    h(
      "div.what",
      h("b", shortened(subject(job))),
      h("small", { title: moment(created) }, about.filter(Boolean).join(" · ")),
    ),
    statusBadge(job),
    h(
      "div.progress",
      progressBar(job),
      h(
        "small",
        counted(ok, isQueryJob(job) ? "result" : "page"),
        failed > 0 && h("span.bad", ` · ${count(failed)} failed`),
      ),
    ),
    h("div.pace", timing(job)),
  );
}

function timing(job) {
  if (heldUpUntil(job)) return h("small", heldUpUntil(job));
  if (!isActive(job))
    return [h("span", job.started_at && duration(elapsed(job))), h("small", job.error?.code ?? job.stop_reason)];
  const { rate, left } = pace(job);
  return job.status === "running" && [h("span", `${rough(rate)} pages/s`), h("small", left && timeLeft(left))];
}

export function noJobsYet() {
  return empty(
    "No jobs yet",
    "Give Longline a site, and watch its pages arrive as clean Markdown.",
    h("a.button.primary", { href: "#/new" }, "Start a crawl"),
    h("p", "Or from a terminal:"),
    h("pre", "longline crawl https://example.org/"),
  );
}
