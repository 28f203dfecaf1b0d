// The components that several views share.
import { h } from "./dom.js";
import { label } from "./format.js";

const TYPING_PAUSE = 250; // Milliseconds.
const KEPT_END = 24; // Characters.

export const badge = (state, text = label(state)) => h("span.badge", { "data-state": state }, text);
export const card = (title, aside, ...body) => h("section.card", h("header", h("h2", title), aside), body);
export const empty = (title, text, ...more) => h("div.empty", h("h3", title), h("p", text), more);
export const tile = (name, value, note) => h("div.tile", h("dt", name), h("dd", h("b", value), h("small", note)));

export function notice(state, title, text, action) {
  return h(
    "div.notice",
    { "data-state": state, "data-key": title, role: "status" },
    h("div", h("b", title), h("p", withCode(text))),
    action,
  );
}

/** One line that loses its middle if it is too long, since addresses differ at their ends. */
export function shortened(text) {
  const characters = [...text];
  if (characters.length < 1.5 * KEPT_END) return h("bdi", text);
  const [start, end] = [characters.slice(0, -KEPT_END), characters.slice(-KEPT_END)];
  return h("bdi.shortened", { title: text }, h("span", start.join("")), h("span", end.join("")));
}

/** An input handler that calls `action` once typing pauses. It has `isPending()`. */
export function whenTyped(signal, action) {
  let timer = null;
  function handler() {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = null;
      if (!signal.aborted) action();
    }, TYPING_PAUSE);
  }
  return Object.assign(handler, { isPending: () => timer !== null });
}

/** Only a web address becomes a link. */
export function webLink(url, text = url) {
  return /^https?:\/\//i.test(url)
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text)
    : h("span", text);
}

/** Our own messages mark names with backticks. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

export function table(headings, rows) {
  const head = headings.map((heading) => h("th", { scope: "col" }, heading));
  const cell = (content) => h("td", content);
  const body = rows.map((row) => h("tr", row.map(cell)));
  return h("div.scroll", h("table.data", h("thead", h("tr", head)), h("tbody", body)));
}

/** Names and values of any shape. */
export function facts(values) {
  const line = (value) => (typeof value === "object" ? JSON.stringify(value) : String(value));
  const text = (value) => (Array.isArray(value) && value.length ? value.map(line).join("\n") : line(value));
  const rows = Object.entries(values).filter(([, value]) => value != null);
  return h(
    "dl.facts",
    rows.map(([name, value]) => [h("dt", name), h("dd", text(value))]),
  );
}

/** Buttons of which one is pressed. `options` holds pairs of a value and its text. */
export function choice(name, options, chosen, choose) {
  const button = ([value, text]) =>
    h("button", { type: "button", "aria-pressed": String(value === chosen), onclick: () => choose(value) }, text);
  return h("div.choice", { role: "group", "aria-label": name }, options.map(button));
}

/** A form that runs `action` once at a time, and shows why it failed with all that was typed still in place. */
export function form(fields, verb, action, ...buttons) {
  const problem = h("p.problem", { role: "alert" });
  const button = h("button.primary", verb);
  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaDisabled) return;
    button.ariaDisabled = "true";
    problem.replaceChildren();
    try {
      await action();
    } catch (error) {
      if (error.message) problem.append(...withCode(error.message));
    }
    button.ariaDisabled = null;
  }
  return h("form", { onsubmit, novalidate: true }, fields, h("footer", problem, h("div.row", buttons, button)));
}

/** A modal dialog that is gone once it is closed. */
export function dialog(root, name, ...body) {
  const element = h("dialog", { "aria-label": name }, body);
  // A click on the backdrop closes it. The second click of the double click that opened it neither closes nor confirms.
  element.onmousedown = ({ target, detail, clientX: x, clientY: y }) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    if (target === element && detail === 1 && (x < left || x > right || y < top || y > bottom)) element.close();
  };
  element.onclick = (event) => {
    if (event.detail > 1 && event.target.matches(".primary")) event.preventDefault();
  };
  element.addEventListener("close", () => element.remove());
  root.append(element);
  element.showModal();
  return element;
}

/** A dialog with something to read. */
export function tell(root, title, body) {
  const close = h("button.small", { onclick: () => element.close() }, "Close");
  const element = dialog(root, title, h("div.row.spread", h("h2", title), close), body);
  return element;
}

export const tellFailure = (root, error) => tell(root, "That did not work", h("p", withCode(error.message)));

/** A dialog with a form, which closes once `action` has succeeded. */
export function ask(root, title, fields, verb, action) {
  const back = h("button", { type: "button", onclick: () => element.close() }, "Go back");
  const element = dialog(
    root,
    title,
    h("h2", title),
    form(fields, verb, () => action().then(() => element.close()), back),
  );
  return element;
}

/** `text()` gives what to copy, or a promise of it. */
export function copyButton(text) {
  async function onclick({ currentTarget: button }) {
    try {
      await copy(await text());
      button.textContent = "Copied";
    } catch {
      button.textContent = "Could not copy";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return h("button.small", { type: "button", onclick }, "Copy");
}

/** Over plain HTTP, browsers offer no Clipboard API, but still take the older command. */
async function copy(text) {
  if (navigator.clipboard) return navigator.clipboard.writeText(text);
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  const isCopied = document.execCommand("copy");
  document.oncopy = null;
  if (!isCopied) throw new Error("The browser refused to copy.");
}
