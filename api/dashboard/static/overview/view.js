// The front page: what needs attention, then what is running and how fast.
import { flowerLink } from "../job/flower.js";
import { jobList, noJobsYet } from "../jobs/list.js";
import { get } from "../lib/api.js";
import { card, choice, tile } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { count, counted, rough } from "../lib/format.js";
import { parameters, viewLink } from "../lib/location.js";
import { poll } from "../lib/poll.js";
import { attention, troubledJobs } from "./attention.js";
import { hostsCard } from "./hosts.js";
import { plots } from "./plots.js";
import { workersCard } from "./workers.js";

const SPANS = [
  ["10m", "10 min"],
  ["1h", "1 hour"],
  ["24h", "24 hours"],
];
const SHOWN = 6;
const MOST_HOSTS = 1_000;
const DAY = 86_400;

export async function overviewView({ root, signal }) {
  let hosts = SHOWN;
  function moreHosts() {
    hosts = Math.min(hosts + 50, MOST_HOSTS);
    refresh();
  }
  const chooseSpan = (span) => location.replace(viewLink("/", { span }));

  const refresh = await poll(signal, async () => {
    const { span = "10m" } = parameters();
    const [overview, troubled, running, latest] = await Promise.all([
      get("v1/overview", { span, hosts }, signal),
      troubledJobs(signal),
      get("v1/jobs", { status: "running", limit: SHOWN }, signal),
      get("v1/jobs", { limit: SHOWN }, signal),
    ]);
    const { service } = overview;
    show(
      root,
      h("div.row.spread", h("h1", "Overview"), service && choice("Time span", SPANS, span, chooseSpan)),
      attention(overview, troubled),
      tiles(overview),
      service && latest.total > 0 && h("div.pair", { "data-key": "plots" }, plots(service.pages)),
      jobsCard(running, latest),
      service &&
        h(
          "div.pair",
          { "data-key": "workers-and-hosts" },
          workersCard(service, flowerLink(service.flower_url, "Open Flower")),
          hostsCard(service, hosts < MOST_HOSTS && moreHosts),
        ),
    );
    return overview.jobs.running + overview.jobs.queued ? 1 : 3;
  });
  addEventListener("hashchange", refresh, { signal });
}

function jobsCard(running, latest) {
  const jobs = [...new Map([...running.jobs, ...latest.jobs].map((job) => [job.id, job])).values()].slice(0, SHOWN);
  const hidden = running.total - running.jobs.length;
  const element = card(
    "Latest jobs",
    h("a", { href: "#/jobs" }, latest.total > SHOWN ? `All ${count(latest.total)} jobs` : "All jobs"),
    jobs.length ? jobList(jobs) : noJobsYet(),
    hidden > 0 && h("footer.row", h("a", { href: "#/jobs?status=running" }, `${count(hidden)} more running`)),
  );
  element.dataset.key = "jobs";
  return element;
}

function tiles({ jobs, service }) {
  const link = (status, filters) => {
    const number = h("span", { class: status === "failed" && jobs.failed > 0 && "bad" }, count(jobs[status]));
    return h("a", { href: viewLink("/jobs", { status, ...filters }) }, number);
  };
  const shared = service && [
    tile("Pages a second", rough(service.pages.rate), counted(service.workers.length, "worker")),
    tile("Queue depth", service.queue_depth === null ? "–" : count(service.queue_depth), "messages waiting"),
  ];
  return h(
    "dl.tiles",
    { "data-key": "tiles" },
    tile("Running", link("running"), `${count(jobs.queued)} queued`),
    shared,
    tile("Completed in 24 h", link("completed", { ended_within: DAY }), `${count(jobs.partial)} partial`),
    tile("Failed in 24 h", link("failed", { ended_within: DAY }), `${count(jobs.cancelled)} cancelled`),
  );
}
