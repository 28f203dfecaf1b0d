// The form that creates a schedule or edits one.
import { draft } from "../form/draft.js";
import { control } from "../form/fields.js";
import { formHead, grid, layOut } from "../form/layout.js";
import { sendChecked } from "../form/problems.js";
import { KINDS, fieldsOf } from "../form/schema.js";
import { get, patch, post } from "../lib/api.js";
import { form, notice } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { SCHEDULED_KINDS } from "./parts.js";

const TIMING = ["cron", "timezone", "name", "keep_runs"];
const CHANGES_ONLY = "A run's results leave out what is the same as in the run before.";
const NIGHTLY = "0 3 * * *";

/** `?like=JOB` starts from that job's settings, and `?draft` from what was typed into the form of a new job. */
export async function newScheduleView({ root, signal }, kind = "crawl", query = "") {
  if (!SCHEDULED_KINDS.includes(kind)) throw new Error("Only crawls, scrapes and searches can be scheduled.");
  document.title = "New schedule · Longline";
  const given = new URLSearchParams(query);
  // Without `like`, this call only finds out before anything is typed whether a key is needed.
  const like = given.has("like") ? `/${encodeURIComponent(given.get("like"))}` : "?limit=1";
  const { request = {} } = await get(`v1/jobs${like}`, {}, signal);
  const secrets = Object.keys(request).filter((name) => JSON.stringify(request[name]).includes("***"));
  for (const name of secrets) delete request[name];

  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  const save = (timing, request) => post("v1/schedules", { ...timing, kind, request });
  const element = await editor({ kind, request, cron: NIGHTLY, timezone }, "Create schedule", save, given.has("draft"));
  const switchTo = (other) => (location.hash = `#/schedules/new/${other}`);
  root.append(...formHead("New schedule", SCHEDULED_KINDS, kind, switchTo, secrets), element);
}

export async function editScheduleView({ root, signal }, id) {
  document.title = "Edit schedule · Longline";
  const path = `v1/schedules/${id}`;
  const schedule = await get(path, {}, signal);
  const element = await editor(schedule, "Save", (timing, request) => {
    // To the API, an option that is left out stays as it is, and null gives it its default.
    const options = Object.entries(request).map(([name, value]) => [name, value ?? null]);
    return patch(path, { ...timing, request: Object.fromEntries(options) });
  });
  const hasSecrets = JSON.stringify(schedule.request).includes("***");
  const hint = "A field that shows `***` keeps its secret if you leave it alone. To change one, give all of it again.";
  root.append(h("h1", "Edit schedule"), hasSecrets ? notice("partial", "Secrets are hidden", hint) : "", element);
}

/** `save(timing, request)` stores the schedule and gives it back. */
async function editor(schedule, verb, save, isFromDraft = false) {
  const timingFields = (await fieldsOf("/v1/schedules")).filter(({ name }) => TIMING.includes(name));
  const timing = timingFields.map((field) => control(field, schedule[field.name]));
  const options = (await fieldsOf(`/v1/${schedule.kind}`))
    .filter(({ name }) => name !== "since") // Each run is compared with the one before.
    .map((field) => (field.name === "changes_only" ? { ...field, description: CHANGES_ONLY } : field))
    .map((field) => control(field, schedule.request[field.name]));
  for (const { name, input } of isFromDraft ? options : [])
    if (draft.get(name) !== undefined) input.set(draft.get(name));

  const { elements, inOrder } = layOut(options, [...KINDS[schedule.kind][1].split(" "), "changes_only", "webhook"]);

  async function send(values) {
    const request = Object.fromEntries(options.map(({ name }) => [name, values[name]]));
    const times = timingFields.map((field) => [field.name, values[field.name] ?? field.default]);
    return save(Object.fromEntries(times), request).catch((error) => {
      throw Object.assign(error, { message: error.message.replace(/(^|; )request(\.|: )/g, "$1") });
    });
  }
  async function submit() {
    location.hash = `#/schedules/${(await sendChecked([...inOrder, ...timing], send)).id}`;
  }
  const fields = [h("h2", "What"), elements, h("h2", "When"), grid(timing)];
  return h("section.card.schedule-form", form(fields, verb, submit));
}
