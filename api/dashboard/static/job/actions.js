// What can be done with a job: cancel, resume, run again, export and delete.
import { control } from "../form/fields.js";
import { sendChecked } from "../form/problems.js";
import { fieldsOf } from "../form/schema.js";
import { lastJobsLink } from "../jobs/view.js";
import { post, remove } from "../lib/api.js";
import { ask, tellFailure, withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";
import { count, counted } from "../lib/format.js";
import { SCHEDULED_KINDS } from "../schedules/parts.js";
import { canExport, showExports } from "./exports.js";
import { done, isActive, isQueryJob } from "./progress.js";
import { applies, canResume, neededChanges } from "./resume.js";

const SHOWN_URLS = 100; // A job shows no more of a scrape's list than this, so a longer one cannot be copied.
const DOUBLE_CLICK = 600; // Milliseconds.

/** Gives functions from a job to its buttons. `changed()` is called after each action that leaves the job in place. */
export function jobActions(root, id, changed) {
  const path = `v1/jobs/${id}`;

  /** An action changes the buttons, so the view ignores clicks until a double click's second one has passed. */
  async function act(action) {
    if (root.classList.contains("busy")) return;
    root.classList.add("busy");
    try {
      await action();
    } catch (error) {
      tellFailure(root, error);
    }
    changed();
    setTimeout(() => root.classList.remove("busy"), DOUBLE_CLICK);
  }

  const button = (text, action, classes = "") =>
    h(`button${classes}`, { "data-key": text, onclick: () => act(action) }, text);

  /** In one click, unless the job needs something that only the user has. */
  async function resume(job, changes) {
    try {
      await post(`${path}/resume`, changes);
    } catch (error) {
      if (["secrets_erased", "budget_spent"].includes(error.code)) await askToResume(job, changes, error.message);
      else if (error.code !== "job_active") throw error;
    }
  }

  async function askToResume(job, values, why = "Saved pages stay, and are not read again.") {
    const fields = (await fieldsOf("/v1/jobs/{job_id}/resume")).filter((field) => applies(field, job));
    const controls = fields.map((field) => control(field, values[field.name]));
    const elements = controls.map(({ element }) => element);
    const send = () => sendChecked(controls, (request) => post(`${path}/resume`, request)).then(changed);
    ask(root, "Resume this job", [h("p.muted", withCode(why)), h("div.fields", elements)], "Resume", send);
  }

  function askToDelete(job) {
    const warning = h("p", `This also deletes its ${counted(done(job), "result")}, and cannot be undone.`);
    const action = () => remove(path).then(() => (location.hash = lastJobsLink()));
    ask(root, "Delete this job?", warning, "Delete", action).classList.add("danger");
  }

  return {
    /** For the heading. `changes` counts a re-crawl's pages by change. */
    buttons(job, changes) {
      const link = (text, query) => h("a.button", { "data-key": text, href: `#/new/${job.kind}?${query}=${id}` }, text);
      const canRepeat = !isActive(job) && !(job.request.urls?.length >= SHOWN_URLS);
      const scheduleLink = (text, path) => h("a.button", { "data-key": text, href: `#/schedules/${path}` }, text);
      const canSchedule = canRepeat && !job.schedule && SCHEDULED_KINDS.includes(job.kind);
      return h(
        "div.row",
        isActive(job) && button("Cancel", () => post(`${path}/cancel`)),
        canResume(job) && button("Resume with…", () => askToResume(job, neededChanges(job))),
        canRepeat && link("Run again", "like"),
        canRepeat && "since" in job.request && job.counts.ok > 0 && link("Check for changes", "since"),
        canSchedule && scheduleLink("Schedule…", `new/${job.kind}?like=${id}`),
        job.schedule && scheduleLink("Its schedule", job.schedule),
        canExport(job, changes) && button("Export", () => showExports(root, job, changes)),
        button("Delete", () => askToDelete(job)),
      );
    },

    /** For the notice that says why the job stopped. */
    resumeButton(job) {
      if (!canResume(job)) return null;
      const changes = neededChanges(job);
      if (job.stop_reason === "login_required") {
        const why = "Give a `login`, or new `cookies` or `headers`. Saved pages stay.";
        return button("Resume with credentials…", () => askToResume(job, changes, why), ".primary");
      }
      const text = changes.max_pages ? `Resume up to ${count(changes.max_pages)} pages` : "Resume";
      return button(job.error ? "Try again" : text, () => resume(job, changes), ".primary");
    },

    retryButton(job) {
      const canRetry = job.counts.failed > 0 && !isActive(job) && !isQueryJob(job);
      return canRetry && button("Retry failed pages", () => resume(job, { only_failed: true }), ".small");
    },
  };
}
