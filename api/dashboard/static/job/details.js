// A job's settings, and what a search or research job says of itself.
import { h } from "../lib/dom.js";
import { count, duration } from "../lib/format.js";
import { badge, card, facts, table } from "../lib/components.js";
import { chosen } from "../form/schema.js";
import { isQueryJob } from "./progress.js";

export function settingsCard(job, fields) {
  const all = h("details", h("summary", "All settings"), facts(job.request));
  return card("Settings", h("small", "Other than defaults"), h("div.body", facts(chosen(fields, job.request)), all));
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
