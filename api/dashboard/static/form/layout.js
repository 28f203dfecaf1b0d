// Where a request's controls stand: the usual ones first, and the others in sections under "More options".
import { choice, notice } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { SECTIONS } from "./schema.js";

export const grid = (controls) => h("div.fields", ...controls.map(({ element }) => element));
const section = ([title, controls]) => h("section", title && h("h3", title), grid(controls));

/** What stands above a new request: the choice among `kinds`, and the `secrets` that a copied request lacks. */
export function formHead(title, kinds, kind, switchTo, secrets) {
  const options = kinds.map((name) => [name, label(name)]);
  const warning = `Give \`${secrets.join("`, `")}\` again if they are needed.`;
  const lacking = secrets.length ? [notice("partial", "Secrets are not copied", warning)] : [];
  return [h("h1", title), h("div.row", choice("Kind of job", options, kind, switchTo)), ...lacking];
}

/** Gives the `elements` to show, and the controls `inOrder`. Those named in `usual` are shown even if empty. */
export function layOut(controls, usual) {
  const named = (name) => controls.find((control) => control.name === name);
  // A value that came from elsewhere must not hide under "More options".
  const filled = controls.filter(({ check, read }) => check() || read() !== undefined).map(({ name }) => name);
  const first = [...new Set([...usual, ...filled])].map(named).filter(Boolean);
  const sections = inSections(controls.filter((control) => !first.includes(control)));
  return {
    elements: [grid(first), h("details", h("summary", "More options"), sections.map(section))],
    inOrder: [...first, ...sections.flatMap(([, some]) => some)],
  };
}

/** Pairs of a title and its controls. */
function inSections(controls) {
  const named = (name) => controls.filter((control) => control.name === name);
  const sections = Object.entries(SECTIONS).map(([title, names]) => [title, names.split(" ").flatMap(named)]);
  const rest = controls.filter((control) => !sections.some(([, some]) => some.includes(control)));
  return [["", rest], ...sections].filter(([, some]) => some.length);
}
