// Plots as SVG. They stretch to their box, so their labels are HTML around them.
import { h } from "./dom.js";
import { rough } from "./format.js";

/** The top of an axis: the least round number that is at least `most`, and whose half is round too. */
function ceiling(most) {
  const unit = 10 ** Math.floor(Math.log10(most || 2));
  return [1, 2, 4, 6, 8, 10].map((factor) => factor * unit).find((top) => top >= (most || 2));
}

function plot({ name, tone, ticks }, top, marks) {
  const grid = h("path.grid", { d: "M0 0H100M0 50H100M0 100H100" });
  return h(
    "figure.plot",
    { "data-state": tone },
    h(
      "div.y",
      [top, top / 2, 0].map((value) => h("span", rough(value))),
    ),
    h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": name }, grid, marks),
    h(
      "div.x",
      ticks.map((tick) => h("span", tick)),
    ),
  );
}

/** `describe(index)` is a bar's tooltip. */
export function bars(values, describe, options) {
  const top = ceiling(Math.max(...values));
  const width = 100 / values.length;
  const bar = (value, index) => {
    const [x, height] = [index * width, value && Math.max(1.5, (value / top) * 100)];
    const mark = h("rect.mark", { x: x + width * 0.15, width: width * 0.7, y: 100 - height, height });
    return h("g", h("title", describe(index)), h("rect.hover-area", { x, width, y: 0, height: 100 }), mark);
  };
  return plot(options, top, values.map(bar));
}

/** `points` are pairs of x and y, in the order of x. */
export function area(points, options) {
  const top = ceiling(Math.max(2, points.at(-1)[1]));
  const [first, last] = [points[0][0], points.at(-1)[0]];
  const line = points
    .map(([x, y]) => `${((x - first) / (last - first || 1)) * 100} ${100 - (y / top) * 100}`)
    .join("L");
  return plot(options, top, [h("path.fill", { d: `M${line}V100H0Z` }), h("path.line", { d: `M${line}` })]);
}

/** A bar of `parts`, which maps a state to its amount. */
export function meter(name, parts, total) {
  let used = 0;
  const segment = ([state, amount]) => {
    const share = (amount / (total || 1)) * 100;
    return h("rect", { "data-state": state, x: `${(used += share) - share}%`, width: `${share}%`, height: "100%" });
  };
  return h("svg.meter", { role: "img", "aria-label": name }, Object.entries(parts).map(segment));
}
