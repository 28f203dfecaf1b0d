// A job's settings and workers, and what a search or research job says of itself.
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { flowerLink } from "./flower.js";
import { badge, card, facts, table } from "../lib/components.js";
import { chosen } from "../form/schema.js";
import { isActive, isQueryJob } from "./progress.js";

export function settingsCard(job, fields) {
  const all = h("details", h("summary", "All settings"), facts(job.request));
  return card("Settings", h("small", "Other than defaults"), h("div.body", facts(chosen(fields, job.request)), all));
}

/** Only an admin's insights name workers and Flower. */
export function workersCard(job, { workers, flower_url }) {
  const flower = flowerLink(flower_url, "Its task in Flower", `/task/${job.id}`);
  const names = workers?.length ? `Running on ${workers.join(", ")}.` : "No worker is working on it at this moment.";
  const isShown = workers && (flower || isActive(job));
  return isShown && card("Workers", null, h("div.body", isActive(job) && h("p", names), flower));
}

export function summaryCard(job) {
  const { providers: own, unapplied: ignored, search, ...rest } = job.summary;
  if (!isQueryJob(job) || !Object.keys(job.summary).length) return null;
  const { providers = own, unapplied = ignored } = search ?? {};
  const rows = Object.entries(providers ?? {}).map(([name, { status, hits, ms, error, notes }]) => {
    const remarks = [
      error?.message,
      ...(notes ?? []),
      unapplied?.[name] && `Not applied: ${unapplied[name].join(", ")}`,
    ];
    return [
      [name, remarks.filter(Boolean).map((remark) => h("small.remark", remark))],
      count(hits),
      duration(ms / 1000),
      badge(status, status),
    ];
  });
  const more = Object.keys(rest).length > 0 && h("div.body", facts(rest));
  return card(
    more ? "How it went" : "Providers",
    null,
    rows.length > 0 && table(["Provider", "Hits", "Time", "State"], rows),
    more,
  );
}
