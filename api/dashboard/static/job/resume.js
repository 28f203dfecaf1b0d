// Whether a job can be resumed, and with what. These follow the server's rules, so that no button is offered in vain.
import { isActive, isQueryJob } from "./progress.js";

const MOST_PAGES = 10_000_000;

const retriesFailures = (job) => job.status === "failed" || "outage" in job.summary;

export function canResume(job) {
  const { ok, failed, skipped, queued } = job.counts;
  if (isActive(job)) return false;
  if (isQueryJob(job)) return job.status !== "completed" && ok + failed + skipped === 0;
  // An unreadable robots.txt or sitemap counts as skipped, and is the only kind of skip that is tried again.
  const skipMayPass = job.error?.code === "robots_disallowed" || (job.request.sitemap === "only" && skipped > 0);
  return queued > 0 || (retriesFailures(job) && (failed > 0 || skipMayPass));
}

/** What a resume must change in order to read any page. */
export function neededChanges(job) {
  const spent = job.counts.ok + (retriesFailures(job) ? 0 : job.counts.failed);
  return !isQueryJob(job) && spent >= job.request.max_pages ? { max_pages: Math.min(MOST_PAGES, spent * 2) } : {};
}

/** Whether a field of the resume request means anything for this job. */
export function applies(field, job) {
  if (["retry_failed", "only_failed"].includes(field.name)) return job.counts.failed > 0;
  return field.name in job.request;
}
