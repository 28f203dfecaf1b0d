// What the views of schedules share.
import { badge, notice } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { count, duration, moment, seconds } from "../lib/format.js";

export const SCHEDULED_KINDS = ["crawl", "scrape", "search"];
const CHANGES = ["new", "changed", "removed"];

export const when = ({ description, timezone }) => `${description} (${timezone})`;

export const workerNotice = (warning) => warning && notice("failed", "Schedules are not running", `${warning}.`);

export function nextRun({ paused, revoked, next_run_at }) {
  if (paused) return revoked ? badge("failed", "Key revoked") : badge("cancelled", "Paused");
  const due = seconds(next_run_at);
  const left = due - Date.now() / 1000;
  return h("span", { title: moment(due) }, left < 1 ? "Due now" : `In ${duration(left)}`);
}

/** Such as "2 new, 1 removed". Empty for a run that has compared nothing. */
export function changeCounts({ summary: { changes }, counts }) {
  const found = CHANGES.filter((name) => changes?.[name]).map((name) => `${count(changes[name])} ${name}`);
  return found.join(", ") || (changes && counts.ok ? "No changes" : "");
}
