// What a job is about, how far it has come, and how fast it goes.
import { meter } from "../lib/charts.js";
import { count, readableUrl, seconds } from "../lib/format.js";

const WINDOW = 10; // Seconds over which a running job's rate is taken.
const samplesByJob = new Map(); // Pairs of a time and a count of results.

export const isActive = (job) => !job.finished_at;
/** A search, research, code or docs job, as opposed to one that works through URLs. */
export const isQueryJob = (job) => "query" in job.request;
export const hasText = ({ kind, request }) =>
  kind !== "map" && (request.formats ?? ["text"]).some((format) => ["markdown", "text"].includes(format));
export const done = ({ counts }) => counts.ok + counts.failed + counts.skipped;
export const elapsed = ({ started_at, finished_at, summary }) =>
  started_at ? (seconds(finished_at) || Date.now() / 1000) - seconds(started_at) - (summary.paused_seconds ?? 0) : 0;

/** A note in JSON is for programs, such as the one that Firecrawl's routes keep. Only the job's settings show it. */
export const noteOf = ({ request: { note } }) => (note?.startsWith('{"') ? null : note);

export function subject(job) {
  const { url, urls, query } = job.request;
  const others = urls?.length > 1 ? ` and ${count(Math.max(urls.length, done(job) + job.counts.queued) - 1)} more` : "";
  return query ?? readableUrl(url ?? urls[0]) + others;
}

/** The pages that the job will still read, of those that it knows. */
function remaining({ counts, request }) {
  return Math.max(0, Math.min(counts.queued, (request.max_pages ?? Infinity) - counts.ok - counts.failed));
}

/** Results a second, and the seconds that are left if that can be told. */
export function pace(job) {
  const average = elapsed(job) > 0 ? done(job) / elapsed(job) : 0;
  if (!isActive(job)) {
    samplesByJob.delete(job.id);
    return { rate: average };
  }
  const now = performance.now() / 1000;
  const samples = [...(samplesByJob.get(job.id) ?? []).filter(([time]) => time > now - WINDOW), [now, done(job)]];
  samplesByJob.set(job.id, samples);
  const [then, before] = samples[0];
  const rate = now - then > 1.5 ? Math.max(0, done(job) - before) / (now - then) : average;
  const isSiteDown = Boolean(job.summary.waiting?.cause); // Then nobody can tell how long it will take.
  return { rate, left: rate && remaining(job) && !isSiteDown ? remaining(job) / rate : undefined };
}

export function progressBar(job) {
  const { ok, failed, skipped, queued } = job.counts;
  const total = done(job) + (isActive(job) ? remaining(job) : queued);
  return meter(
    `${count(done(job))} of ${count(total)}`,
    { [isActive(job) ? "running" : "ok"]: ok, failed, skipped },
    total,
  );
}
