// What can be done with a job: cancel, resume, run again, export and delete.
import { download, post, remove } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { ask, tell, withCode } from "../lib/components.js";
import { control, request } from "../form/fields.js";
import { fieldsOf } from "../form/schema.js";
import { canResume, resumption } from "./status.js";
import { done, hasText, isActive } from "./progress.js";

const EXPORTS = {
  zip: ["Markdown files", "A zip, with links between the pages"],
  jsonl: ["JSON Lines", "Every result with all its fields"],
  chunks: ["Chunks", "Split at headings, for retrieval"],
  llms: ["llms.txt", "An index of the pages"],
  "llms-full": ["llms-full.txt", "All the Markdown in one file"],
};
const WITHOUT_TEXT = ["jsonl", "llms"];
const SHOWN_URLS = 100; // A job shows no more of a scrape's list than this, so a longer one cannot be copied.

/** `changed()` is called after each action that leaves the job in place. */
export function jobActions(root, id, changed) {
  const path = `v1/jobs/${id}`;

  const explain = (error) => tell(root, "That did not work", h("p", withCode(error.message)));

  /** In one click, unless the job needs something that only the user has. */
  async function resume(changes) {
    try {
      changed(await post(`${path}/resume`, changes));
    } catch (error) {
      if (["secrets_erased", "budget_spent"].includes(error.code)) await resumeWith(changes, error.message);
      else explain(error);
    }
  }

  async function resumeWith(values, why = "Saved pages stay, and are not read again.") {
    const controls = (await fieldsOf("/v1/jobs/{job_id}/resume")).map((field) => control(field, values[field.name]));
    const fields = [
      h("p.muted", withCode(why)),
      h(
        "div.fields",
        controls.map(({ element }) => element),
      ),
    ];
    ask(root, "Resume this job", fields, "Resume", async () =>
      changed(await post(`${path}/resume`, request(controls))),
    );
  }

  function destroy(job) {
    const warning = h("p", `This also deletes its ${counted(done(job), "result")}, and cannot be undone.`);
    const action = () => remove(path).then(() => (location.hash = "#/jobs"));
    ask(root, "Delete this job?", warning, "Delete", action).classList.add("danger");
  }

  function exports(job) {
    const offered = Object.entries(EXPORTS).filter(([format]) => hasText(job) || WITHOUT_TEXT.includes(format));
    const link = ([format, [name, about]]) =>
      h(
        "a",
        { href: download(`${path}/export`, { format }), download: true, onclick: () => element.close() },
        h("b", name),
        h("small", about),
      );
    const element = tell(root, "Export", h("div.menu", offered.map(link)));
  }

  function buttons(job) {
    const button = (text, onclick) => h("button", { "data-key": text, onclick }, text);
    const link = (text, query) => h("a.button", { "data-key": text, href: `#/new/${job.kind}?${query}=${id}` }, text);
    return h(
      "div.row",
      isActive(job) && button("Cancel", () => post(`${path}/cancel`).then(changed, explain)),
      canResume(job) && button("Resume with…", () => resumeWith(resumption(job)).catch(explain)),
      !isActive(job) && !(job.request.urls?.length >= SHOWN_URLS) && link("Run again", "like"),
      !isActive(job) && job.kind === "crawl" && job.counts.ok > 0 && link("Check for changes", "since"),
      done(job) > 0 && button("Export", () => exports(job)),
      button("Delete", () => destroy(job)),
    );
  }

  return { resume, buttons };
}
