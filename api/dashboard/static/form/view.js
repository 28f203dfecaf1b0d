// The form that submits any kind of job, beside the matching `curl`.
import { address, get, isSignedIn, post } from "../lib/api.js";
import { card, copyButton, form } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { SCHEDULED_KINDS } from "../schedules/parts.js";
import { curl } from "./curl.js";
import { SECRETS, draft } from "./draft.js";
import { control, request } from "./fields.js";
import { formHead, layOut } from "./layout.js";
import { sendChecked } from "./problems.js";
import { KINDS, chosen, fieldsOf } from "./schema.js";

const DEPTH_FROM_SEEDS = "3"; // The API's default of 1 suits search hits, and would hardly leave a site's front page.
const SUGGESTED = ["depth", "formats"];

/** `?like=JOB` starts from that job's settings, and `?since=JOB` also compares the pages with its own. */
export async function formView({ root, signal }, kind = "crawl", query = "") {
  if (!Object.hasOwn(KINDS, kind)) throw new Error("There is no such kind of job.");
  document.title = `New ${kind} job · Longline`;
  const { since: base, like = base } = Object.fromEntries(new URLSearchParams(query));
  // Without `like`, the second call only finds out before anything is typed whether a key is needed.
  const [fields, earlier] = await Promise.all([
    fieldsOf(`/v1/${kind}`),
    get(`v1/jobs${like ? `/${encodeURIComponent(like)}` : "?limit=1"}`, {}, signal),
  ]);
  // The job that it was compared with may have been deleted, and the latest one is the better base anyway.
  const since = base ?? (earlier.request?.since && "last");
  const copied = like ? chosen(fields, { ...earlier.request, ...(since && { since }) }) : {};
  const secrets = SECRETS.filter((name) => JSON.stringify(copied[name])?.includes("***"));

  const isReturn = history.state?.hasForm; // By Back, Forward or a reload.
  history.replaceState({ hasForm: true }, "");
  if (!isReturn && (like || draft.isUsed())) draft.clear();
  if (!isReturn && like) {
    const kept = fields.filter(({ name }) => (name in copied || SUGGESTED.includes(name)) && !secrets.includes(name));
    const typed = kept.map((field) => [field.name, control(field, earlier.request[field.name]).input.get()]);
    draft.update({ ...Object.fromEntries(typed), ...(since && { since }) });
    draft.markUsed();
  }

  function switchTo(other) {
    draft.update({});
    location.hash = `#/new/${other}`;
  }
  const body = h("div.compose");
  function draw() {
    body.replaceChildren(...editor(kind, fields, secrets, draw));
    body.querySelector("input, textarea").focus();
    if (document.activeElement.type === "text") document.activeElement.select(); // Typing replaces a leftover draft.
  }
  root.append(...formHead("New job", Object.keys(KINDS), kind, switchTo, secrets), body);
  draw();
}

/** The form and the `curl` card, filled from the draft. The fields named in `wanted` are shown even if empty. */
function editor(kind, fields, wanted, redraw) {
  const [purpose, usual] = KINDS[kind];
  const controls = fields.map((field) => control(field));
  const named = (name) => controls.find((control) => control.name === name);
  for (const { name, input, element } of controls) {
    if (draft.get(name) !== undefined) input.set(draft.get(name));
    element.addEventListener("input", () => draft.update({ [name]: input.get() }));
  }
  const { elements, inOrder } = layOut(controls, [...usual.split(" "), ...wanted]);

  async function submit() {
    const job = await sendChecked(inOrder, (body) => post(`v1/${kind}`, body));
    draft.markUsed();
    location.hash = `#/jobs/${job.id}`;
  }
  function clear() {
    draft.clear();
    redraw();
  }
  const element = form(
    [h("p.muted", purpose), elements],
    `Start ${kind}`,
    submit,
    h("button", { type: "button", onclick: clear }, "Clear"),
    SCHEDULED_KINDS.includes(kind) && h("a.button", { href: `#/schedules/new/${kind}?draft` }, "Schedule…"),
  );

  const command = h("pre.command", { tabindex: 0 });
  element.oninput = () => {
    suggest(named);
    try {
      command.textContent = curl(address(`v1/${kind}`), request(controls), isSignedIn());
    } catch (error) {
      command.textContent = `# ${error.message.split("\n")[0]}`;
    }
  };
  element.oninput();
  const copy = copyButton(() => command.textContent);
  return [h("section.card", element), card("The same with curl", copy, command)];
}

/** Fills in the values that follow from other fields, until the user changes them. */
function suggest(named) {
  const isFilled = (name) => Boolean(named(name).input.get().trim());
  if (named("seeds") && !draft.has("depth")) named("depth").input.set(isFilled("seeds") ? DEPTH_FROM_SEEDS : "");
  if (named("fields") && !draft.has("formats")) named("formats").input.set(isFilled("fields") ? [] : ["markdown"]);
}
