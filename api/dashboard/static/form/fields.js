// A labelled control for each field of a request, and the request that the controls hold.
import { withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { inputFor } from "./inputs.js";
import { isDefault } from "./schema.js";

const WIDE = ["url", "urls", "query", "seeds", "formats", "login", "fields", "extract"];
const MORE_HINTS = {
  urls: "One on each line, or parted by commas or spaces.",
  include: "One on each line, such as `/docs/*`.",
  exclude: "Such as `/blog/*` or `*.pdf`.",
  depth: "From a seed, 3 or 4 reaches most of a site.",
};

/** Gives `{ element, name, input, read, check, showProblem, focus }`. For `input`, see `inputs.js`. */
export function control(field, value) {
  const id = `field-${field.name}`;
  const input = inputFor(field, value);
  const caption = h("label", { for: id, id: `${id}-label` }, label(field.name));
  const problem = h("p.field-problem", { id: `${id}-problem`, role: "alert", hidden: true });
  const hints = [field.description, MORE_HINTS[field.name]].filter(Boolean).join(" ");
  const hint = h("small", { id: `${id}-hint`, hidden: !hints }, withCode(hints));
  input.element.id = id;
  input.element.setAttribute("aria-labelledby", caption.id);
  input.element.setAttribute("aria-describedby", `${problem.id} ${hint.id}`);
  if (field.required) input.element.ariaRequired = "true";
  const shape = input.element.type === "checkbox" ? "switch" : WIDE.includes(field.name) && "wide";
  const element = h("div.field", { class: shape, oninput: () => showProblem() }, caption, input.element, problem, hint);

  /** The value for the request: nothing while the field is empty or has its default. Throws if it is not valid. */
  function read() {
    const given = input.parse();
    return isDefault(field, given) ? undefined : given;
  }

  /** What is wrong with the field, as far as that is known without asking the server. */
  function check() {
    try {
      if (read() === undefined && field.required)
        return `Enter ${input.lineOf ? "at least one" : "a"} ${field.name.replace(/^urls?$/, "URL")}.`;
    } catch (error) {
      return error.message;
    }
  }

  /** With no `text`, it takes the problem away. */
  function showProblem(text) {
    problem.replaceChildren(...withCode(text ?? ""));
    problem.hidden = !text;
    input.element.ariaInvalid = text ? "true" : null;
    if (text) element.closest("details")?.setAttribute("open", "");
  }

  /** In a list, it also selects that `line`. */
  function focus(line) {
    input.element.focus();
    element.scrollIntoView({ block: "center" });
    if (!line) return;
    const lines = input.get().split("\n", line);
    const end = lines.join("\n").length;
    input.element.setSelectionRange(end - lines.at(-1).length, end);
  }

  return { element, name: field.name, input, read, check, showProblem, focus };
}

export function request(controls) {
  const body = Object.fromEntries(controls.map(({ name, read }) => [name, read()]));
  // With `fields`, the API's default for `formats` is another, so what is ticked must be said.
  if (body.fields) body.formats = controls.find(({ name }) => name === "formats")?.input.parse();
  return body;
}
