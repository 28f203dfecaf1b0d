// What only an admin sees: pages over time, workers and hosts.
import { bars, meter } from "../lib/charts.js";
import { h } from "../lib/dom.js";
import { clock, count, counted, duration, rough } from "../lib/format.js";
import { badge, card, table } from "../lib/components.js";

const SLOW = 2; // Seconds for a reply.

export function plots({ start, step, ok, failed }) {
  const time = (index) => start + index * step;
  const ticks = [clock(start), clock(time(ok.length / 2)), "now"];
  function plot(name, tone, amounts, unit, noun) {
    const rates = amounts.map((amount) => (amount / step) * unit);
    const total = counted(
      amounts.reduce((sum, amount) => sum + amount),
      noun,
    );
    const describe = (index) => `${clock(time(index), "medium")}: ${rough(rates[index])} ${name.toLowerCase()}`;
    return card(name, h("small", total), bars(rates, describe, { name: `${name}, ${total} in all`, tone, ticks }));
  }
  return [
    plot("Pages a second", "running", ok, 1, "page"),
    plot("Errors a minute", "failed", failed, 60, "failed page"),
  ];
}

export function workersCard(workers) {
  const rows = workers.map(({ name, jobs, cpu_percent, memory_mb, browser }) => [
    h("span.name", { title: name }, name),
    count(jobs),
    h("span.load", meter("Processor load", { running: cpu_percent }, 100), `${Math.round(cpu_percent)}%`),
    `${count(memory_mb)} MB`,
    browser.running ? `${counted(browser.tabs, "tab")} · ${count(browser.memory_mb)} MB` : h("span.muted", "Off"),
  ]);
  return card(
    "Workers",
    null,
    rows.length ? table(["Worker", "Jobs", "Load", "Memory", "Browser"], rows) : h("p.none", "None is running."),
  );
}

export function hostsCard(hosts) {
  const rows = hosts.map((host) => [
    h("span.name", { title: host.host }, host.host),
    host.latency === null ? "–" : duration(host.latency),
    count(host.throttles),
    state(host),
  ]);
  const none = h("p.none", "The hosts of the last hour appear here, throttled and slow ones first.");
  return card(
    "Slow and throttled hosts",
    null,
    rows.length ? table(["Host", "Reply time", "Back-offs", "State"], rows) : none,
  );
}

function state({ paused_for, throttles, latency }) {
  if (paused_for) return badge("failed", `Paused ${duration(Math.ceil(paused_for))}`);
  if (throttles) return badge("partial", "Throttled");
  return latency > SLOW ? badge("partial", "Slow") : badge("ok", "Fine");
}
