// A control for each field of a request, and the request that the controls hold.
import { h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { withCode } from "../lib/components.js";
import { isDefault } from "./schema.js";

const JSON_EXAMPLES = {
  headers: '{"Accept-Language": "de"}',
  cookies: '{"name": "value"}',
  actions: '[{"type": "click", "selector": "#more"}]',
  login: '{"url": "https://example.org/login", "actions": [], "success": "a.sign-out"}',
  webhook: '{"url": "https://example.org/hook"}',
};
const WIDE = ["url", "urls", "query", "seeds", "formats"];

/** Gives `{ element, name, read }`. `read` gives nothing while the field is empty or has its default. */
export function control(field, value) {
  const id = `field-${field.name}`;
  const [input, parse] = widget(field, value);
  const hint = field.description && h("small", { id: `${id}-hint` }, withCode(field.description));
  const caption = h("label", { for: id, id: `${id}-label` }, label(field.name));
  input.id = id;
  input.setAttribute("aria-labelledby", caption.id);
  if (hint) input.setAttribute("aria-describedby", hint.id);
  if (field.required) input.ariaRequired = "true";
  const shape = input.type === "checkbox" ? "switch" : WIDE.includes(field.name) && "wide";
  function read() {
    const given = parse();
    return isDefault(field, given) ? undefined : given;
  }
  return { element: h("div.field", { class: shape }, caption, input, hint), name: field.name, read };
}

export const request = (controls) => Object.fromEntries(controls.map(({ name, read }) => [name, read()]));

function widget(field, value) {
  const current = value ?? field.default;
  if (field.enum || (field.type === "boolean" && field.nullable)) return select(field, current);
  if (field.items?.enum) return checkboxes(field.items.enum, current);
  if (field.type === "boolean") {
    const box = h("input", { type: "checkbox", checked: Boolean(current) });
    return [box, () => box.checked];
  }
  if (field.type === "integer" || field.type === "number") {
    // The server names what is wrong with text that is no plain number. "1,5" must not be guessed at.
    const parse = (text) => (/^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text);
    return typed("input", { inputmode: "decimal", placeholder: field.default }, value, parse);
  }
  if (field.type === "string") {
    const type = field.format === "date" ? "date" : "text";
    return typed("input", { type, placeholder: field.default ?? field.examples?.[0] }, value, String);
  }
  if (field.items?.type === "string") {
    const lines = (text) =>
      text
        .split("\n")
        .map((line) => line.trim())
        .filter(Boolean);
    return typed(
      "textarea",
      { rows: field.required ? 5 : 2, placeholder: "One on each line" },
      value?.join("\n"),
      lines,
    );
  }
  const placeholder = JSON_EXAMPLES[field.name] ?? "JSON";
  return typed("textarea", { rows: 2, placeholder }, value && JSON.stringify(value), (text) => json(field, text));
}

function typed(tag, attributes, value, parse) {
  const input = h(tag, { ...attributes, spellcheck: "false", autocapitalize: "off", autocomplete: "off" });
  input.value = value ?? "";
  return [input, () => (input.value.trim() ? parse(input.value.trim()) : undefined)];
}

function json(field, text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`${field.name}: this is not valid JSON (${error.message})`);
  }
}

function select(field, current) {
  const options = [...(field.nullable ? [undefined] : []), ...(field.enum ?? [true, false])];
  const input = h(
    "select",
    options.map((option) => h("option", { selected: option === current }, String(option ?? "not set"))),
  );
  return [input, () => options[input.selectedIndex]];
}

function checkboxes(options, current) {
  const boxes = options.map((option) => h("input", { type: "checkbox", checked: current.includes(option) }));
  const group = h(
    "div.row",
    { role: "group" },
    boxes.map((box, index) => h("label.option", box, options[index])),
  );
  return [group, () => options.filter((_, index) => boxes[index].checked)];
}
