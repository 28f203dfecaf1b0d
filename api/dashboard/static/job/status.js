// Says why a job stands where it does, and what to do next.
import { h } from "../lib/dom.js";
import { count, counted, duration, moment, seconds } from "../lib/format.js";
import { withCode } from "../lib/components.js";
import { isQueryJob } from "./progress.js";

const MOST_PAGES = 10_000_000;

export function notice(state, title, text, action) {
  return h(
    "div.notice",
    { "data-state": state, "data-key": title, role: "status" },
    h("div", h("b", title), h("p", withCode(text))),
    action,
  );
}

export function canResume(job) {
  if (!job.finished_at) return false;
  if (isQueryJob(job)) return job.status !== "completed" && !job.counts.ok && !job.counts.failed;
  return job.counts.queued > 0 || job.status === "failed";
}

/** What a resume must change in order to get anywhere. */
export function resumption({ request, counts, status }) {
  const spent = counts.ok + (status === "failed" ? 0 : counts.failed);
  return spent >= request.max_pages ? { max_pages: Math.min(MOST_PAGES, spent * 2) } : {};
}

export function standing(job, resume) {
  const { waiting } = job.summary;
  if (waiting) {
    const text = `${waiting.host} asked for a pause, or keeps a long delay. The job goes on at ${moment(seconds(waiting.until))}.`;
    return notice("partial", "Waiting for the site", text);
  }
  if (job.status === "queued")
    return notice("queued", "Waiting for a worker", "The job is saved, and starts as soon as a worker is free.");
  if (job.status === "running") return null;
  if (job.status === "completed") return shortfall(job);

  const changes = resumption(job);
  const verb = job.error
    ? "Try again"
    : changes.max_pages
      ? `Resume up to ${count(changes.max_pages)} pages`
      : "Resume";
  const action = canResume(job) && h("button.primary", { onclick: () => resume(changes) }, verb);
  if (job.error) return notice("failed", `Failed: ${job.error.code}`, job.error.message, action);
  const unread = job.counts.queued || job.summary.candidates_left;
  const left = unread ? `${counted(unread, "known page")} not read yet.` : "";
  const [title, text] = reason(job);
  return notice(job.status, title, `${text} ${left}`, action);
}

/** A crawl may run to its end and still bring back next to nothing. */
function shortfall({ kind, counts: { ok, failed, skipped }, request, summary }) {
  if (kind !== "crawl" && kind !== "map") return null;
  if (failed + skipped > ok) {
    const text = `It saved ${counted(ok, "page")}, with ${count(failed)} failed and ${count(skipped)} skipped.`;
    return notice("partial", "Most pages were not saved", `${text} See “Failures and skips by cause”.`);
  }
  if (ok > 1 || failed + skipped > 0 || request.max_depth === 0) return null;
  const advice = [
    summary.left_out ? "Its rules kept links out: see “Links left out”." : "It links to no other page.",
    request.render !== "always" && "If scripts write its links, set `render` to `always`.",
  ];
  return notice("partial", "Only one page was found", advice.filter(Boolean).join(" "));
}

function reason({ stop_reason, request, summary }) {
  const reasons = {
    null: ["Cancelled", "What was saved stays."],
    max_pages: ["Stopped at its page limit", `\`max_pages\` is ${count(request.max_pages ?? 0)}.`],
    timeout: ["Ran out of time", `Its \`timeout\` is ${duration(request.timeout)}.`],
    interrupted: ["Interrupted", "The command that ran it ended first."],
    only_failed: ["Retried only its failed pages", ""],
    provider_failed: [
      "A provider failed",
      summary.scorer_error?.message ?? "The results come from those that answered.",
    ],
    frontier: ["Found more addresses than one job may hold", "Split the site with `scope` or `include`."],
    sitemaps: ["Found more sitemaps than one job may read", "Start from the sitemaps that you need."],
  };
  return reasons[stop_reason] ?? [`Stopped early: ${stop_reason}`, ""];
}
