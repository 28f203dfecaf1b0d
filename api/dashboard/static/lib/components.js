// The pieces that several views share.
import { h } from "./dom.js";
import { label } from "./format.js";

export const badge = (state, text = label(state)) => h("span.badge", { "data-state": state }, text);
export const card = (title, aside, ...body) => h("section.card", h("header", h("h2", title), aside), body);
export const empty = (title, text, ...more) => h("div.empty", h("h3", title), h("p", text), more);
export const tile = (name, value, note) => h("div.tile", h("dt", name), h("dd", h("b", value), h("small", note)));

/** Only a web address becomes a link. */
export function webLink(url, text = url) {
  return /^https?:\/\//i.test(url)
    ? h("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, text)
    : h("span", text);
}

/** Our own messages mark names with backticks. */
export const withCode = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? h("code", part) : part));

export function table(headings, rows) {
  const head = h(
    "tr",
    headings.map((heading) => h("th", { scope: "col" }, heading)),
  );
  return h(
    "div.scroll",
    h(
      "table.data",
      h("thead", head),
      h(
        "tbody",
        rows.map((row) =>
          h(
            "tr",
            row.map((cell) => h("td", cell)),
          ),
        ),
      ),
    ),
  );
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
      problem.append(...withCode(error.message));
    }
    button.ariaDisabled = null;
  }
  return h("form", { onsubmit, novalidate: true }, fields, h("footer", problem, h("div.row", buttons, button)));
}

/** A modal dialog that is gone once it is closed. */
export function dialog(root, name, ...body) {
  const element = h("dialog", { "aria-label": name, closedby: "any" }, body);
  element.addEventListener("close", () => element.remove());
  root.append(element);
  element.showModal();
  return element;
}

export function tell(root, title, body) {
  const close = h("button.small", { onclick: () => element.close() }, "Close");
  const element = dialog(root, title, h("div.row.spread", h("h2", title), close), body);
  return element;
}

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

/** Copies the text of an element. Over plain HTTP there is no clipboard, so the text is only selected. */
export function copyButton(source) {
  async function onclick({ currentTarget: button }) {
    if (!navigator.clipboard) return getSelection().selectAllChildren(source);
    await navigator.clipboard.writeText(source.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
  return h("button.small", { type: "button", onclick }, "Copy");
}
