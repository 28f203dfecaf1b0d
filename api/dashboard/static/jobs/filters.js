// The controls that filter the list of jobs. Their values live in the address.
import { KINDS } from "../form/schema.js";
import { choice, whenTyped } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { duration, label } from "../lib/format.js";
import { parameters, viewLink } from "../lib/location.js";

const STATUSES = ["running", "queued", "completed", "partial", "failed", "cancelled"];

/** The address's filters as the API takes them. `from` and `to` are local days, and both count. */
export function jobQuery() {
  const { page, from, to, search, ...same } = parameters();
  const midnight = (day, daysLater) => {
    const date = new Date(`${day}T00:00`);
    date.setDate(date.getDate() + daysLater);
    return date.toJSON();
  };
  return { ...same, search: search?.trim(), created_after: midnight(from, 0), created_before: midnight(to, 1) };
}

/** Gives `{ element, update }`. `update` makes the controls show what the address says. */
export function jobFilters(signal) {
  const change = (values) => viewLink("/jobs", { ...parameters(), page: null, ...values });
  const typed = whenTyped(signal, () =>
    location.replace(change(Object.fromEntries(inputs.map(({ name, value }) => [name, value])))),
  );
  const input = (name, attributes) => h("input", { name, oninput: typed, ...attributes });
  const [search, from, to] = [
    input("search", { type: "search", "aria-label": "Search jobs", "aria-keyshortcuts": "/" }),
    input("from", { type: "date", max: "9999-12-31" }),
    input("to", { type: "date", max: "9999-12-31" }),
  ];
  const inputs = [search, from, to];
  search.placeholder = "Search by site, query, note or id";
  const choices = h("div.row");

  function update() {
    const { status = "", kind = "", page, search, from, to, ...others } = parameters();
    for (const input of typed.isPending() ? [] : inputs) {
      const value = parameters()[input.name] ?? "";
      if (input.value !== value) input.value = value; // Setting it anyway would wipe a half-typed date.
    }
    const group = (name, values, chosen) => {
      const options = [["", "All"], ...values.map((value) => [value, label(value)])];
      return choice(label(name), options, chosen, (value) => (location.hash = change({ [name]: value })));
    };
    const removable = Object.entries(others).map(([name, value]) =>
      h("a.button.chip", { href: change({ [name]: null }), title: "Remove this filter" }, `${describe(name, value)} ×`),
    );
    show(choices, group("status", STATUSES, status), group("kind", Object.keys(KINDS), kind), removable);
  }

  const dates = h("div.row.dates", h("label", "From ", from), h("label", "To ", to));
  return { element: h("div.filters", h("div.row", search, dates), choices), update };
}

/** The filters that only links set, such as those of the overview. */
function describe(name, value) {
  if (name === "ended_within") return `Ended in the last ${duration(Number(value))}`;
  return value === "true" ? label(name) : `${label(name)} ${value}`;
}
