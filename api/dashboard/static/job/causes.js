// Why pages are missing: failures and skips by cause, and the links that were never followed.
import { h } from "../lib/dom.js";
import { count, label } from "../lib/format.js";
import { card, webLink, withCode } from "../lib/components.js";
import { isActive, isQueryJob } from "./progress.js";

const LEFT_OUT = {
  out_of_scope: ["Outside the scope", "Widen `scope`, or set `external`."],
  excluded: ["Matched `exclude`", "Loosen the `exclude` patterns."],
  not_included: ["Matched no `include` pattern", "Pages that only these link to are missed too."],
  max_depth: ["Deeper than `max_depth`", "Raise `max_depth`."],
};

/** `pick(code)` lists the pages of one cause. */
export function causesCard(job, causes, pick, resume) {
  if (!causes.length) return null;
  const canRetry = job.counts.failed > 0 && !isActive(job) && !isQueryJob(job);
  const retry = canRetry && h("button.small", { onclick: () => resume({ only_failed: true }) }, "Retry failed pages");
  const row = ({ code, count: pages, example }) =>
    h(
      "li",
      { "data-key": code },
      h("button", { onclick: () => pick(code) }, h("code", code), h("b", count(pages)), h("small", example)),
    );
  return card("Failures and skips by cause", retry, h("ul.causes", causes.map(row)));
}

export function leftOutCard({ summary }) {
  const groups = Object.entries(summary.left_out ?? {}).map(([why, urls]) => {
    const [title, advice] = LEFT_OUT[why] ?? [label(why), ""];
    const samples = h(
      "ul",
      urls.map((url) => h("li", webLink(url))),
    );
    return h(
      "details",
      { "data-key": why },
      h("summary", withCode(title), h("small", urls[0])),
      h("p.muted", withCode(advice)),
      samples,
    );
  });
  return groups.length > 0 && card("Links left out", h("small", "Samples"), h("div.left-out", groups));
}
