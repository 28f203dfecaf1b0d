// What is wrong, and why: the service's own parts first, then jobs, then hosts.
import { subject } from "../job/progress.js";
import { explain, hasManyFailures } from "../job/status.js";
import { get } from "../lib/api.js";
import { badge, card, withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { ago, count, counted } from "../lib/format.js";
import { hostState } from "./hosts.js";

const SHOWN = 5;
const CAUSES_KEPT = 30_000; // Milliseconds. Counting a large job's failures is too slow for every refresh.
const IN_USE = 60; // Seconds since a host's last request, after which its state is only history.
const causesByJob = new Map();

/** `{ jobs, total }`, each job with its `causes`. Running jobs come first, as they can still be helped. */
export async function troubledJobs(signal) {
  const list = (status) => get("v1/jobs", { needs_attention: true, status, limit: SHOWN }, signal);
  const [running, all] = await Promise.all([list("running"), list()]);
  const jobs = [...new Map([...running.jobs, ...all.jobs].map((job) => [job.id, job])).values()].slice(0, SHOWN);
  const withCauses = async (job) => ({ ...job, causes: hasManyFailures(job) ? await causesOf(job, signal) : [] });
  return { jobs: await Promise.all(jobs.map(withCauses)), total: all.total };
}

async function causesOf({ id }, signal) {
  if (!(causesByJob.get(id)?.at > Date.now() - CAUSES_KEPT))
    causesByJob.set(id, { at: Date.now(), causes: (await get(`v1/jobs/${id}/insights`, {}, signal)).causes });
  return causesByJob.get(id).causes;
}

export function attention({ has_workers, service }, { jobs, total }) {
  const items = [
    service?.queue_depth === null && item("failed", "The broker is down", "Jobs are kept, and go on once it is back."),
    !has_workers &&
      item("failed", "No worker is running", "Jobs are kept until one is up. `longline serve` starts workers."),
    service && lostWorkers(service.lost_workers),
    ...jobs.map(jobItem),
    service && troubledHosts(service, jobs),
  ].filter(Boolean);
  if (!items.length) return h("p.all-well", { "data-key": "all-well" }, badge("ok", "Nothing needs attention"));
  const more =
    total > jobs.length &&
    h("footer.row", h("a", { href: "#/jobs?needs_attention=true" }, counted(total - jobs.length, "more job")));
  return h(
    "div",
    { "data-key": "attention", role: "region", "aria-label": "Needs attention" },
    card("Needs attention", null, h("ul.attention", items), more),
  );
}

const item = (tone, title, text, link) =>
  h("li", { "data-state": tone }, h("div.row", h("b", title), link), h("p", withCode(text)));

function jobItem(job) {
  const problem = explain(job, job.causes);
  const link = h("a.name", { href: `#/jobs/${job.id}`, dir: "auto" }, subject(job));
  return problem && item(problem.tone, problem.title, problem.text, link);
}

function lostWorkers(lost) {
  if (!lost.length) return null;
  const { name, seen_at } = lost.toSorted((a, b) => b.seen_at - a.seen_at)[0];
  const text = `${name} stopped without warning ${ago(seen_at)}. Its jobs go on with other workers. See the server's log.`;
  return item("failed", lost.length > 1 ? `${count(lost.length)} workers were lost` : "A worker was lost", text);
}

/** The hosts that are in use and in trouble, other than those that a job above already names. */
function troubledHosts({ hosts }, jobs) {
  const named = new Set(jobs.map(({ summary }) => (summary.waiting ?? summary.outage)?.host));
  const troubled = hosts.filter(
    ({ host, state, idle_for }) =>
      !named.has(host) && idle_for < IN_USE && ["failing", "paused", "slow"].includes(state),
  );
  if (!troubled.length) return null;
  const text = troubled.map((host) => `${host.host}: ${hostState(host).detail}`).join(". ");
  const tone = troubled.some(({ state }) => state === "failing") ? "failed" : "partial";
  return item(tone, "Hosts in trouble", `${text}.`);
}
