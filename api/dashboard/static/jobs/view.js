// The page of all jobs.
import { isActive } from "../job/progress.js";
import { get } from "../lib/api.js";
import { empty } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { parameters, viewLink } from "../lib/location.js";
import { poll } from "../lib/poll.js";
import { jobFilters, jobQuery } from "./filters.js";
import { jobList, noJobsYet } from "./list.js";
import { jobSelection } from "./selection.js";

const PAGE = 50;

/** The list as the user left it, with its filters and page. */
export const lastJobsLink = () => sessionStorage.jobs ?? "#/jobs";

export async function jobsView({ root, signal }) {
  document.title = "Jobs · Longline";
  const [filters, list] = [jobFilters(signal), h("section.card")];
  const selection = jobSelection(root, draw, () => refresh());
  let shown = {};
  filters.update();
  root.append(h("h1", "Jobs"), filters.element, list);

  function draw() {
    const { jobs, total, query, page } = shown;
    if (jobs.length) show(list, selection.bar(jobs, total, query), jobList(jobs, selection.checkbox), pager(shown));
    else if (page > 1)
      location.replace(pageLink(Math.min(page - 1, Math.ceil(total / PAGE)))); // Emptied by a delete.
    else if (Object.values(query).some(Boolean)) show(list, empty("No such jobs", "Nothing matches these filters."));
    else show(list, noJobsYet());
  }

  const refresh = await poll(signal, async () => {
    const [address, query] = [location.hash, jobQuery()];
    const page = Math.max(1, parseInt(parameters().page) || 1);
    const reply = await get("v1/jobs", { ...query, limit: PAGE, offset: (page - 1) * PAGE }, signal);
    if (address !== location.hash) return 0;
    if (JSON.stringify(query) !== JSON.stringify(shown.query)) selection.clear();
    shown = { ...reply, query, page };
    sessionStorage.jobs = address;
    draw();
    return reply.jobs.some(isActive) ? 1 : 3;
  });
  addEventListener("hashchange", filters.update, { signal });
  addEventListener("hashchange", refresh, { signal });
}

const pageLink = (page) => viewLink("/jobs", { ...parameters(), page: page > 1 && page });

function pager({ jobs, total, page }) {
  const first = (page - 1) * PAGE;
  const link = (text, to) => h("a.button", { href: pageLink(to), onclick: () => scrollTo(0, 0) }, text);
  const links = h("div.row", page > 1 && link("Newer", page - 1), first + PAGE < total && link("Older", page + 1));
  const place = h("small", `${count(first + 1)}–${count(first + jobs.length)} of ${count(total)}`);
  return total > PAGE && h("footer.row.spread", place, links);
}
