// Reads a job's results one page at a time.
//
// A `place` says which page. It has the list's parameters in the address: `find` and `in`, a filter (`outcome`,
// `error_code` or `change`), `start` (the `seq` before the first row) and `page` (its number, for the label).
import { get } from "../lib/api.js";
import { count } from "../lib/format.js";

export const PAGE = 25;

export const isTextSearch = (place) => place.in === "text" && Boolean(place.find?.trim());
export const filterOf = ({ outcome, error_code, change }) => ({ outcome, error_code, change });

export function resultPages(jobId) {
  const path = `v1/jobs/${jobId}`;

  /** Reads beyond `start` until there are `wanted` rows. A find in a large job takes several requests. */
  async function scan(place, { start, backwards, wanted, found = [] }, signal) {
    const query = { ...filterOf(place), find: place.find?.trim(), backwards };
    for (let more = true; more && found.length < wanted;) {
      const reply = await get(`${path}/rows`, { ...query, start, limit: wanted - found.length }, signal);
      [found, start, more] = [[...found, ...reply.results], reply.next, reply.more];
    }
    return { found, start };
  }

  return {
    /** `{ rows, following }`, where `following` is the next page's first row. It reads on from an `earlier` reply. */
    async read(place, signal, earlier) {
      if (isTextSearch(place)) {
        const query = { query: place.find, limit: 2 * PAGE, wait: 1 };
        const { passages, indexed, total, complete } = await get(`${path}/search`, query, signal);
        return {
          rows: passages,
          unfinished: !complete && `Searched ${count(indexed)} of ${count(total)} pages so far…`,
        };
      }
      const scanned = await scan(place, { start: place.start, ...earlier?.scanned, wanted: PAGE + 1 }, signal);
      return { rows: scanned.found.slice(0, PAGE), following: scanned.found[PAGE], scanned };
    },

    /** The place of the page after these `rows`. */
    next: (place, rows) => ({ ...place, start: rows.at(-1).seq, page: Number(place.page ?? 1) + 1 }),

    /** The `place` of the page before, and its `last` row. */
    async previous(place, signal) {
      const { found } = await scan(
        place,
        { start: Number(place.start) + 1, backwards: true, wanted: PAGE + 1 },
        signal,
      );
      const start = found[PAGE]?.seq;
      return { place: { ...place, start, page: start && place.page - 1 }, last: found[0] };
    },

    /** The row before or after a result, wherever that is. */
    beside: async (place, seq, backwards, signal) =>
      (await scan(place, { start: seq, backwards, wanted: 1 }, signal)).found[0],
  };
}
