// Pages and errors over time.
import { bars } from "../lib/charts.js";
import { card } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { clock, counted, rough } from "../lib/format.js";

const SHORTEST_STEP = 5; // Seconds. Workers report in batches, so a rate over less time would leap about.

export function plots({ start, step, now, ok, failed }) {
  const time = (index) => start + index * step;
  const length = (index) => Math.min(step, Math.max(SHORTEST_STEP, now - time(index))); // The last is not over yet.
  const ticks = [clock(start), clock(time(ok.length / 2)), "now"];
  function plot(name, tone, amounts, unit, noun) {
    const rates = amounts.map((amount, index) => (amount / length(index)) * unit);
    const sum = amounts.reduce((sum, amount) => sum + amount);
    const total = counted(sum, noun);
    const describe = (index) => `${clock(time(index), "medium")}: ${rough(rates[index])} ${name.toLowerCase()}`;
    return card(name, h("small", total), bars(rates, describe, { name: `${name}, ${total} in all`, tone, ticks }));
  }
  return [
    plot("Pages a second", "running", ok, 1, "page"),
    plot("Errors a minute", "failed", failed, 60, "failed page"),
  ];
}
