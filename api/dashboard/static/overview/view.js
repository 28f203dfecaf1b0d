// The front page: what is running, what is slow and what failed.
import { get } from "../lib/api.js";
import { h, show } from "../lib/dom.js";
import { count, counted, rough } from "../lib/format.js";
import { card, choice, tile, webLink } from "../lib/components.js";
import { poll } from "../lib/poll.js";
import { notice } from "../job/status.js";
import { firstJob, jobList } from "../jobs/view.js";
import { hostsCard, plots, workersCard } from "./service.js";

const SPANS = [
  ["10m", "10 min"],
  ["1h", "1 hour"],
  ["24h", "24 hours"],
];
const SHOWN = 6;

export async function overviewView({ root, signal }) {
  let span = "10m";
  const choose = (value) => {
    span = value;
    refresh();
  };
  const refresh = await poll(signal, async () => {
    const [overview, running, latest] = await Promise.all([
      get("v1/overview", { span }, signal),
      get("v1/jobs", { status: "running", limit: SHOWN }, signal),
      get("v1/jobs", { limit: SHOWN }, signal),
    ]);
    const jobs = [...new Map([...running.jobs, ...latest.jobs].map((job) => [job.id, job])).values()].slice(0, SHOWN);
    const { service } = overview;
    const flower = service?.flower_url && webLink(service.flower_url, "Open Flower ↗");
    show(
      root,
      h(
        "div.row.spread",
        h("h1", "Overview"),
        service && h("div.row", flower, choice("Time span", SPANS, span, choose)),
      ),
      alarms(overview),
      tiles(overview),
      service && jobs.length > 0 && h("div.pair", { "data-key": "plots" }, plots(service.pages)),
      card("Latest jobs", h("a", { href: "#/jobs" }, "All jobs"), jobs.length ? jobList(jobs) : firstJob()),
      service && h("div.pair", { "data-key": "fleet" }, workersCard(service.workers), hostsCard(service.hosts)),
    );
    return overview.jobs.running + overview.jobs.queued ? 1 : 3;
  });
}

function alarms({ has_workers, service }) {
  return [
    !has_workers &&
      notice(
        "failed",
        "No worker is running",
        "Jobs are kept, and start as soon as one is up. `longline serve` starts workers.",
      ),
    service?.queue_depth === null &&
      notice("failed", "The broker is down", "Jobs are kept, and go on once it is back."),
  ];
}

function tiles({ jobs, service }) {
  const status = (name, text) => h("a", { href: `#/jobs?status=${name}` }, text);
  const shared = service && [
    tile(
      "Pages a second",
      rough(service.pages.ok.at(-1) / service.pages.step),
      counted(service.workers.length, "worker"),
    ),
    tile("Queue depth", service.queue_depth === null ? "–" : count(service.queue_depth), "messages waiting"),
  ];
  return h(
    "dl.tiles",
    { "data-key": "tiles" },
    tile("Running", status("running", count(jobs.running)), `${count(jobs.queued)} queued`),
    shared,
    tile("Completed in 24 h", status("completed", count(jobs.completed)), `${count(jobs.partial)} partial`),
    tile(
      "Failed in 24 h",
      status("failed", h("span", { class: jobs.failed > 0 && "bad" }, count(jobs.failed))),
      `${count(jobs.cancelled)} cancelled`,
    ),
  );
}
