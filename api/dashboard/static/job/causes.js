// Why pages are missing: failures and skips by cause, and the links that were never followed.
import { card, webLink, withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { count, label, readableUrl } from "../lib/format.js";

const LEFT_OUT = {
  out_of_scope: ["Outside the scope", "Widen `scope`, or set `external`."],
  excluded: ["Matched `exclude`", "Loosen the `exclude` patterns."],
  not_included: ["Matched no `include` pattern", "Pages that only these link to are missed too."],
  max_depth: ["Deeper than `max_depth`", "Raise `max_depth`."],
};

/** `pick(code)` lists the pages of one cause. `retry` is a button, if they can be tried again. */
export function causesCard(causes, pick, retry) {
  if (!causes.length) return null;
  const row = ({ code, count: pages, example }) =>
    h(
      "li",
      { "data-key": code },
      h("button", { onclick: () => pick(code) }, h("code", code), h("b", count(pages)), h("small", example)),
    );
  return card("Failures and skips by cause", retry, h("ul.causes", causes.map(row)));
}

export function leftOutCard({ summary }) {
  const { left_out = {}, left_out_counts = [], unmatched_patterns = {} } = summary;
  const rules = new Set([...left_out_counts.map(({ rule }) => rule), ...Object.keys(left_out)]);
  const groups = [...rules].map((rule) =>
    leftOutGroup(
      rule,
      left_out[rule] ?? [],
      left_out_counts.filter((entry) => entry.rule === rule),
    ),
  );
  const unmatched = Object.entries(unmatched_patterns).flatMap(([field, patterns]) =>
    patterns.map((pattern) => h("p", h("code", pattern), " in ", h("code", field), " matched no link.")),
  );
  return groups.length + unmatched.length > 0 && card("Links left out", null, h("div.left-out", groups, unmatched));
}

/** `counts` has one entry for the rule, or one for each of its patterns. Jobs of older versions have none. */
function leftOutGroup(rule, samples, counts) {
  const [title, advice] = LEFT_OUT[rule] ?? [label(rule), ""];
  const total = counts.reduce((sum, entry) => sum + entry.count, 0);
  const patterns = counts.filter(({ pattern }) => pattern);
  const links = samples.map((url) => h("li", webLink(url, readableUrl(url))));
  return h(
    "details",
    { "data-key": rule },
    h("summary", withCode(title), total > 0 && h("b", count(total)), h("small", readableUrl(samples[0] ?? ""))),
    patterns.map((entry) => h("p.row.spread", h("code", entry.pattern), count(entry.count))),
    h("p.muted", withCode(advice), links.length > 0 && " Some of them:"),
    h("ul", links),
  );
}
