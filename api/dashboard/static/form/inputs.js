// The input that suits each type of field.
//
// An input is `{ element, get, set, parse }`. `get` and `set` handle what was typed, as it was typed. `parse` gives the
// value for the request, or nothing if the input is empty. The input of a list also has `lineOf(index)`.
import { h } from "../lib/dom.js";
import { count } from "../lib/format.js";
import { listItems, parseJson, parseNumber, splitNames, splitUrls } from "./parse.js";

const EXAMPLES = {
  include: "/docs/*\nre:^/v[0-9]+/",
  exclude: "/blog/*\n*?sort=*",
  urls: "https://example.org/a\nhttps://example.org/b",
  seeds: "https://example.org/docs/",
  keep_selectors: "main article",
  drop_selectors: ".sidebar",
  headers: '{"Accept-Language": "de"}',
  cookies: '{"name": "value"}',
  actions: '[{"type": "click", "selector": "#more"}]',
  webhook: '{"url": "https://example.org/hook"}',
  login:
    '{"url": "https://example.org/login", "success": "a.logout", "actions": [\n' +
    '  {"type": "type", "selector": "#user", "text": "me"},\n' +
    '  {"type": "type", "selector": "#password", "text": "secret"},\n' +
    '  {"type": "press", "key": "Enter"}]}',
  fields: '{"name": "h1", "price": {"css": ".price", "type": "number"}}',
  since: "A job's id, or last",
  each: "li.product",
  extract:
    '{"prompt": "The product on this page",\n "schema": {"type": "object", "properties": {"name": {"type": "string"}}}}',
};
const NAME_LISTS = ["backends", "include_sites", "exclude_sites"];

const isUrl = (schema) => schema.examples?.[0]?.startsWith?.("http");

export function inputFor(field, value) {
  const current = value ?? field.default;
  const placeholder = EXAMPLES[field.name];
  if (field.enum || (field.type === "boolean" && field.nullable)) return select(field, current);
  if (field.items?.enum) return checkboxes(field.items.enum, current ?? []);
  if (field.type === "boolean") return checkbox(current);
  if (field.type === "integer" || field.type === "number") {
    const attributes = { inputmode: "decimal", placeholder: field.default != null && count(field.default) };
    return textInput("input", attributes, value, (text) => parseNumber(text, field));
  }
  if (field.type === "string") {
    const type = field.format === "date" ? "date" : "text";
    const attributes = { type, placeholder: placeholder ?? field.default ?? field.examples?.[0] };
    return textInput("input", attributes, value, isUrl(field) ? oneUrl : String);
  }
  if (field.items?.type === "string") return list(field, value, placeholder ?? "One on each line");
  const rows = Math.max(2, placeholder?.split("\n").length ?? 0);
  const given = value && JSON.stringify(value);
  return textInput("textarea", { rows, placeholder: placeholder ?? "JSON" }, given, parseJson);
}

function oneUrl(text) {
  if (splitUrls(text).filter((url) => /[.:]/.test(url)).length > 1)
    throw new Error("Enter one URL. To save a list of pages, choose Scrape.");
  return text;
}

function textInput(tag, attributes, value, parse) {
  const element = h(tag, { ...attributes, spellcheck: "false", autocapitalize: "off", autocomplete: "off" });
  element.value = value ?? "";
  return {
    element,
    get: () => element.value,
    set: (text) => (element.value = text),
    parse: () => (element.value.trim() ? parse(element.value.trim()) : undefined),
  };
}

function list(field, value, placeholder) {
  const split = isUrl(field.items) ? splitUrls : NAME_LISTS.includes(field.name) ? splitNames : undefined;
  const items = () => listItems(input.get(), split);
  const texts = () => items().map(({ text }) => text);
  const input = textInput("textarea", { rows: field.required ? 5 : 2, placeholder }, value?.join("\n"), texts);
  return { ...input, lineOf: (index) => items()[index]?.line };
}

function checkbox(checked) {
  const element = h("input", { type: "checkbox", checked: Boolean(checked) });
  const get = () => element.checked;
  return { element, get, set: (state) => (element.checked = state), parse: get };
}

function select(field, current) {
  const options = [...(field.nullable ? [undefined] : []), ...(field.enum ?? [true, false])];
  const texts = options.map((option) => String(option ?? "not set"));
  const element = h(
    "select",
    options.map((option, index) => h("option", { selected: option === current }, texts[index])),
  );
  return {
    element,
    get: () => element.value,
    set: (text) => texts.includes(text) && (element.value = text),
    parse: () => options[element.selectedIndex],
  };
}

function checkboxes(options, current) {
  const boxes = options.map((option) => h("input", { type: "checkbox", checked: current.includes(option) }));
  const labels = boxes.map((box, index) => h("label.option", box, options[index]));
  const get = () => options.filter((_, index) => boxes[index].checked);
  const set = (chosen) => boxes.forEach((box, index) => (box.checked = chosen.includes(options[index])));
  return { element: h("div.row", { role: "group", tabindex: -1 }, labels), get, set, parse: get };
}
