// The form that submits any kind of job, beside the matching `curl`.
import { address, get, isSignedIn, post } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { label } from "../lib/format.js";
import { card, choice, copyButton, form } from "../lib/components.js";
import { notice } from "../job/status.js";
import { curl } from "./curl.js";
import { control, request } from "./fields.js";
import { KINDS, chosen, fieldsOf } from "./schema.js";

let carried = {}; // What was typed first outlives a change of kind.

/** `?like=JOB` starts from that job's settings, and `?since=JOB` also compares the pages with its own. */
export async function formView({ root, signal }, kind = "crawl", query = "") {
  if (!Object.hasOwn(KINDS, kind)) throw new Error("There is no such kind of job.");
  document.title = `New ${kind} job · Longline`;
  const [purpose, names] = KINDS[kind];
  const { since, like = since } = Object.fromEntries(new URLSearchParams(query));
  // Without `like`, the second call only finds out before anything is typed whether a key is needed.
  const [fields, earlier] = await Promise.all([
    fieldsOf(`/v1/${kind}`),
    get(`v1/jobs${like ? `/${encodeURIComponent(like)}` : "?limit=1"}`, {}, signal),
  ]);
  const values = like ? chosen(fields, { ...earlier.request, ...(since && { since }) }) : carried;
  carried = {};
  const secrets = Object.keys(values).filter((name) => isMasked(name, values[name]));

  const given = fields.map(({ name }) => name).filter((name) => name in values);
  const common = [...new Set([...names.split(" "), ...given])];
  const place = ({ name }) => (common.includes(name) ? common.indexOf(name) : common.length);
  const ordered = fields.toSorted((a, b) => place(a) - place(b));
  const controls = ordered.map((field) =>
    control(field, secrets.includes(field.name) ? undefined : values[field.name]),
  );
  const elements = controls.map(({ element }) => element);
  const more = h("details", h("summary", "More options"), h("div.fields", elements.slice(common.length)));

  async function submit() {
    const job = await post(`v1/${kind}`, request(controls));
    location.hash = `#/jobs/${job.id}`;
  }
  const editor = form(
    [h("p.muted", purpose), h("div.fields", elements.slice(0, common.length)), more],
    `Start ${kind}`,
    submit,
  );
  const command = h("pre.command", { tabindex: 0 });
  editor.oninput = () => {
    try {
      command.textContent = curl(address(`v1/${kind}`), request(controls), isSignedIn());
    } catch (error) {
      command.textContent = `# ${error.message.split(" (")[0]}`;
    }
  };
  editor.oninput();

  function switchTo(other) {
    if (other === kind) return;
    const first = request(controls.slice(0, 1));
    const url = first.url ?? first.urls?.[0];
    carried = url ? { url, urls: [url] } : { query: first.query };
    location.hash = `#/new/${other}`;
  }
  const kinds = Object.keys(KINDS).map((name) => [name, label(name)]);
  root.append(
    h("h1", "New job"),
    h("div.row", choice("Kind of job", kinds, kind, switchTo)),
    secrets.length
      ? notice("partial", "Secrets are not copied", `Give \`${secrets.join("`, `")}\` again if this job needs them.`)
      : "",
    h("div.compose", h("section.card", editor), card("The same with curl", copyButton(command), command)),
  );
  editor.querySelector("input, textarea").focus();
}

const isMasked = (name, value) =>
  ["headers", "cookies", "proxy", "actions", "login", "webhook"].includes(name) && JSON.stringify(value).includes("***");
