// The hosts of the last hour, the worst first.
import { OUTAGES } from "../job/status.js";
import { badge, card } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { ago, cause, count, counted, duration } from "../lib/format.js";

/** `{ tone, title, detail }`. A failing host's reply time is that of earlier requests, so it is left out. */
export function hostState({ state, error, outage, latency, paused_for }) {
  const reply = latency === null ? "no reply yet" : `replies in ${duration(latency)}`;
  const [tone, title, detail] = {
    outage: ["failed", OUTAGES[outage?.reason]?.badge, outage?.cause],
    paused: ["partial", `Paused ${duration(Math.ceil(paused_for))}`, error ? cause(error) : "asked for a pause"],
    failing: ["failed", "Failing", cause(error)],
    slow: ["partial", "Slow", `keeps requests waiting for ${duration(latency)}`],
    throttled: ["partial", "Throttled", reply],
    fine: ["ok", "Fine", reply],
  }[state];
  return { tone, title, detail };
}

/** `showMore` is false once no more can be listed. */
export function hostsCard({ hosts, host_counts }, showMore) {
  const total = Object.values(host_counts).reduce((sum, number) => sum + number, 0);
  const troubled = total - (host_counts.fine ?? 0);
  const rest = counted(total - hosts.length, "more host");
  return card(
    "Hosts",
    h("small", troubled ? `${count(troubled)} of ${count(total)} in trouble` : "In the last hour"),
    total ? h("ul.states", { "aria-label": "Hosts" }, hosts.map(row)) : h("p.none", "None was asked for a page."),
    total > hosts.length && h("footer.row", showMore ? h("button.small", { onclick: showMore }, rest) : rest),
  );
}

function row(host) {
  const { tone, title, detail } = hostState(host);
  const details = [
    detail,
    host.throttles > 0 && counted(host.throttles, "back-off"),
    host.idle_for > 60 && ago(Date.now() / 1000 - host.idle_for),
  ];
  const about = [h("b", { title: host.host }, host.host), h("small", details.filter(Boolean).join(" · "))];
  return h("li", { "data-key": host.host }, h("div.what", about), badge(tone, title));
}
