// The page of all schedules.
import { statusBadge } from "../job/status.js";
import { get } from "../lib/api.js";
import { empty, shortened } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { ago, cause, label, seconds } from "../lib/format.js";
import { currentPage, pageQuery, pager } from "../lib/pager.js";
import { poll } from "../lib/poll.js";
import { changeCounts, nextRun, when, workerNotice } from "./parts.js";

export async function schedulesView({ root, signal }) {
  document.title = "Schedules · Longline";
  const create = (text, classes = "") => h(`a.button${classes}`, { href: "#/schedules/new" }, text);
  const none = () =>
    empty(
      "No schedules yet",
      "Repeat a crawl, a scrape or a search at set times, and see what changed.",
      create("Create a schedule", ".primary"),
    );
  const refresh = await poll(signal, async () => {
    const page = currentPage();
    const { schedules, total, warning } = await get("v1/schedules", pageQuery(page), signal);
    show(
      root,
      h("div.row.spread", h("h1", "Schedules"), create("New schedule")),
      total > 0 && workerNotice(warning),
      h("section.card", total ? [h("ul.jobs.schedules", schedules.map(row)), pager("/schedules", page, total)] : none()),
    );
    return 3;
  });
  addEventListener("hashchange", refresh, { signal });
}

function row(schedule) {
  const { id, name, kind, last_run: last } = schedule;
  const outcome = last && [ago(seconds(last.created_at)), cause(last.error?.code) ?? changeCounts(last)];
  return h(
    "li",
    { "data-key": id },
    h(
      "a",
      { href: `#/schedules/${id}` },
      h("div.what", h("b", shortened(name)), h("small", `${label(kind)} · ${when(schedule)}`)),
      h("div", last && statusBadge(last), h("small", outcome?.filter(Boolean).join(" · ") ?? "No runs yet")),
      h("div", nextRun(schedule)),
    ),
  );
}
