// The fields of each request, read from the API's own description so that they are written once.
import { get } from "../lib/api.js";

/** What each kind of job is for, and the fields that most people want. */
export const KINDS = {
  crawl: [
    "Follow a site's links and save every page as Markdown.",
    "url max_pages max_depth scope render include exclude",
  ],
  scrape: ["Save the pages that you list.", "urls render extractor formats"],
  map: ["List a site's addresses.", "url max_pages max_depth scope sitemap"],
  search: [
    "Search the web, and read the top hits if you wish.",
    "query limit extract_count workflow time_range backends",
  ],
  research: ["Follow the most promising links to gather evidence for a question.", "query seeds max_pages depth"],
  code: ["Search public source code.", "query language repository path limit regex"],
  docs: ["Find passages in a library's documentation.", "query library tokens"],
};

/** The sections of "More options". A field that none names goes into a first section of its own. */
export const SECTIONS = {
  "Which pages": "sitemap skip_junk ignore_query fold_similar external respect_robots llms_txt",
  Changes: "since changes_only",
  Records: "fields each extract max_tokens",
  Content: "formats extractor comments links images keep_selectors drop_selectors heading_style code_style",
  "Signing in": "login headers cookies proxy",
  Browser: "render wait_for scroll actions viewport mobile full_page",
  "Pace and time": "concurrency delay page_timeout outage_timeout timeout max_age",
  "Notes and notifications": "note webhook",
};

let description;

/** The fields of the body of `POST path`, as JSON Schemas with `name`, `required` and `nullable` added. */
export async function fieldsOf(path) {
  description ??= await get("openapi.json");
  const { properties, required = [] } = plain(
    description.paths[path].post.requestBody.content["application/json"].schema,
  );
  return Object.entries(properties).map(([name, schema]) => ({
    ...plain(schema),
    name,
    required: required.includes(name),
  }));
}

/** A schema with its reference followed, and without its choice of null. */
function plain({ $ref, anyOf, ...schema }) {
  if ($ref) return { ...description.components.schemas[$ref.split("/").at(-1)], ...schema };
  const branches = anyOf?.filter((branch) => branch.type !== "null");
  return branches?.length === 1 ? { ...plain(branches[0]), ...schema, nullable: true } : schema;
}

export const isDefault = (field, value) => JSON.stringify(value ?? null) === JSON.stringify(field.default ?? null);

/** The part of a request that differs from the defaults. */
export function chosen(fields, request) {
  const names = fields.filter((field) => !isDefault(field, request[field.name])).map((field) => field.name);
  return Object.fromEntries(names.map((name) => [name, request[name]]));
}
