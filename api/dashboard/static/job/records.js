// A job's records: the first rows of its CSV, with each field's fill rate.
import { download, get } from "../lib/api.js";
import { card, table, webLink } from "../lib/components.js";
import { h, show } from "../lib/dom.js";
import { count, counted, readableUrl } from "../lib/format.js";

const ROWS = 100;
const CELL_CHARS = 500;

const hasRecords = ({ request }) =>
  Boolean(Object.keys(request.fields ?? {}).length || request.extract || request.formats?.includes("data"));

/** Gives `{ element, update }`. The rows are read again only while more of them may have come. */
export function recordsCard(signal) {
  const element = h("div.records", { hidden: true });
  let first, readAt;
  async function update(job) {
    const { records, tokens } = job.summary;
    if (!hasRecords(job) || !records) return;
    if (!first?.more && readAt !== records.count) {
      first = await get(`v1/jobs/${job.id}/records`, { limit: ROWS }, signal);
      readAt = records.count;
    }
    const { columns, rows, more } = first;
    const csv = download(`v1/jobs/${job.id}/export`, { format: "csv" });
    const headings = columns.map((name) => [name, fillRate(records.fields[name])]);
    const cells = rows.map((row) => columns.map((name) => cell(row[name])));
    const notes = [
      `${counted(records.count, "record")} on ${counted(records.pages, "page")}.`,
      more && `The first ${ROWS} rows are shown.`,
      ...Object.entries(records.errors).map(
        ([code, number]) => `${count(number)} not read, such as: ${records.examples[code]}.`,
      ),
      tokens && `The model used ${counted(tokens.total, "token")}.`,
    ];
    const save = rows.length > 0 && h("a.button", { href: csv, download: true }, "Download CSV");
    const footer = h("div.body", h("p.muted", notes.filter(Boolean).join(" ")));
    show(element, card("Records", save, records.count > 0 && table(headings, cells), footer));
    element.hidden = false;
  }
  return { element, update };
}

/** Only all is 100%, and only none is 0%. */
function fillRate(field) {
  if (!field) return null;
  const percent = [0, 1].includes(field.rate) ? field.rate * 100 : Math.min(99, Math.ceil(field.rate * 100));
  return h("small", { class: !field.filled && "bad" }, `${percent}% filled`);
}

function cell(value) {
  if (value == null) return "";
  const part = (item) => (typeof item === "object" ? JSON.stringify(item) : String(item));
  const text = (Array.isArray(value) ? value.map(part).join("; ") : part(value)).slice(0, CELL_CHARS);
  const isLink = /^https?:\/\/\S+$/.test(text) && text === value;
  return h("span.name", { title: text, dir: "auto" }, isLink ? webLink(text, readableUrl(text)) : text);
}
