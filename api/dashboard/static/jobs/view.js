// The page of all jobs.
import { isActive } from "../job/progress.js";
import { get } from "../lib/api.js";
import { empty } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { PAGE, currentPage, pageLink, pageQuery, pager } from "../lib/pager.js";
import { poll } from "../lib/poll.js";
import { jobFilters, jobQuery } from "./filters.js";
import { jobList, noJobsYet } from "./list.js";
import { jobSelection } from "./selection.js";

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
    if (jobs.length)
      show(list, selection.bar(jobs, total, query), jobList(jobs, selection.checkbox), pager("/jobs", page, total));
    else if (page > 1)
      location.replace(pageLink("/jobs", Math.min(page - 1, Math.ceil(total / PAGE)))); // Emptied by a delete.
    else if (Object.values(query).some(Boolean)) show(list, empty("No such jobs", "Nothing matches these filters."));
    else show(list, noJobsYet());
  }

  const refresh = await poll(signal, async () => {
    const [address, query] = [location.hash, jobQuery()];
    const page = currentPage();
    const reply = await get("v1/jobs", { ...query, ...pageQuery(page) }, signal);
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
