// Says in words where a job stands, and why.
import { badge } from "../lib/components.js";
import { cause, clock, count, counted, duration, moment, seconds } from "../lib/format.js";

/** The ways in which a site can stop serving a job, by `summary.waiting.reason` and by `stop_reason`. */
export const OUTAGES = {
  site_unavailable: { badge: "Site down", state: "is down", advice: "Resume once it is back." },
  blocked: { badge: "Blocked", state: "is blocking the job", advice: "Resume once it lets the job in again." },
  login_required: { badge: "Signed out", state: "asks for a login", advice: "Resume with new credentials." },
};
const delays = new Map(); // By job id.
const ROUTINE_SKIPS = ["duplicate", "not_content", "unsafe_link"]; // Leaving these out loses nothing.

/** Over a tenth, as for the API's `needs_attention`. */
export const hasManyFailures = ({ counts }) => counts.failed * 9 > counts.ok;

/** The job's status, unless that would look better than the job is doing. */
export function statusBadge(job) {
  const reason = job.summary.waiting?.reason;
  if (reason in OUTAGES) return badge("failed", OUTAGES[reason].badge);
  if (reason === "throttled") return badge("partial", "Throttled");
  if (job.status !== "completed" || !hasManyFailures(job)) return badge(job.status);
  return job.counts.failed > job.counts.ok ? badge("failed", "Mostly failed") : badge("partial", "Some failed");
}

/** A few words for a list, if a site is holding the job up. */
export function heldUpUntil({ summary: { waiting } }) {
  const isHeldUp = waiting && waiting.reason !== "delay";
  return isHeldUp && `${waiting.cause ? "Next try at" : "Paused until"} ${clock(seconds(waiting.until))}`;
}

/** A job reports a delay only while its next request is some seconds off. Remembering it keeps the notice in place. */
function waitOf({ id, status, summary: { waiting } }) {
  if (waiting?.reason === "delay") delays.set(id, waiting);
  return waiting ?? (status === "running" && delays.get(id));
}

/** `{ tone, title, text }`, or nothing if all is well. `causes` are those of the job's insights. */
export function explain(job, causes) {
  const [tone, title, ...sentences] = diagnose(job, causes) || [];
  return title && { tone, title, text: sentences.filter(Boolean).join(" ") };
}

function diagnose(job, causes) {
  const { status, summary, error } = job;
  const waiting = waitOf(job);
  const failures = hasManyFailures(job) && failureCount(job, causes);
  if (waiting && !(failures && waiting.reason === "delay")) return wait(waiting, job.request);
  if (status === "queued") return ["queued", "Waiting for a worker", "The job is saved, and starts once one is free."];
  if (status === "running") return failures && ["partial", "Many pages are failing", failures];
  if (error) return ["failed", `Failed: ${error.code}`, error.message];
  if (status === "completed") return shortfall(job, causes, failures);
  const unread = job.counts.queued || summary.candidates_left;
  return [...stop(job), unread && `${counted(unread, "known page")} not read yet.`, failures];
}

function failureCount({ counts: { ok, failed } }, causes) {
  const main = causes.find(({ outcome }) => outcome === "failed");
  const why = main ? `, ${main.count < failed ? `${count(main.count)} of them ` : ""}with ${cause(main.code)}` : "";
  return `${count(failed)} of ${counted(ok + failed, "page")} failed${why}.`;
}

function wait(waiting, request) {
  const { host, reason } = waiting;
  const until = moment(seconds(waiting.until));
  if (reason in OUTAGES) {
    const limit = request.outage_timeout && `, and stops waiting after ${duration(request.outage_timeout)}`;
    const next = `No page is lost. The job tries again at ${clock(seconds(waiting.until), "medium")}${limit || ""}.`;
    return ["failed", `${host} ${OUTAGES[reason].state}`, outageCause(waiting), next];
  }
  if (reason !== "delay") return ["partial", `${host} asked for a pause`, `The job goes on at ${until}.`];
  const whose = request.delay ? `The job's \`delay\` is ${duration(request.delay)}.` : "Its robots.txt sets a delay.";
  return ["running", `Keeping a delay between requests to ${host}`, whose, "Nothing is wrong."];
}

const outageCause = (outage) => `Since ${moment(seconds(outage.since))}: ${outage.cause.replace(/\.$/, "")}.`;

/** A job may run to its end and still bring back little. */
function shortfall({ kind, counts: { ok, failed, skipped }, request, summary }, causes, failures) {
  if (failures)
    return failed > ok ? ["failed", "Most pages failed", failures] : ["partial", "Many pages failed", failures];
  if (kind !== "crawl" && kind !== "map") return null;
  const routine = causes.filter(({ code }) => ROUTINE_SKIPS.includes(code)).reduce((sum, skip) => sum + skip.count, 0);
  if (skipped - routine > ok)
    return ["partial", "Most pages were skipped", `It saved ${counted(ok, "page")} and skipped ${count(skipped)}.`];
  if (ok > 1 || failed + skipped > 0 || request.max_depth === 0) return null;
  return [
    "partial",
    "Only one page was found",
    summary.left_out ? "Its rules kept links out: see “Links left out”." : "It links to no other page.",
    request.render !== "always" && "If scripts write its links, set `render` to `always`.",
  ];
}

function stop({ status, stop_reason, request, summary }) {
  if (stop_reason in OUTAGES) {
    const { state, advice } = OUTAGES[stop_reason];
    const { outage } = summary;
    return ["failed", `Gave up: ${outage?.host ?? "the site"} ${state}`, outage && outageCause(outage), advice];
  }
  const reasons = {
    null: ["Cancelled", "What was saved stays."],
    max_pages: ["Stopped at its page limit", `\`max_pages\` is ${count(request.max_pages ?? 0)}.`],
    timeout: ["Ran out of time", `Its \`timeout\` is ${duration(request.timeout)}.`],
    interrupted: ["Interrupted", "The command that ran it ended first."],
    only_failed: ["Retried only its failed pages"],
    provider_failed: [
      "A provider failed",
      summary.records
        ? "Every page was kept, but the language model gave no answer for some. Their `record_errors` say why."
        : (summary.scorer_error?.message ?? "The results come from those that answered."),
    ],
    max_tokens: ["Reached its token limit", "Every page was kept, but the language model did not read them all."],
    frontier: ["Found more addresses than one job may hold", "Split the site with `scope` or `include`."],
    sitemaps: ["Found more sitemaps than one job may read", "Start from the sitemaps that you need."],
  };
  return [status, ...(reasons[stop_reason] ?? [`Stopped early: ${stop_reason}`])];
}
