// Paging through a list that has the newest first. The page is kept in the address.
import { h } from "./dom.js";
import { count } from "./format.js";
import { parameters, viewLink } from "./location.js";

export const PAGE = 50;

export const currentPage = () => Math.max(1, parseInt(parameters().page) || 1);
export const pageQuery = (page) => ({ limit: PAGE, offset: (page - 1) * PAGE });
export const pageLink = (path, page) => viewLink(path, { ...parameters(), page: page > 1 && page });

export function pager(path, page, total) {
  const [first, last] = [(page - 1) * PAGE + 1, Math.min(page * PAGE, total)];
  const link = (text, to) => h("a.button", { href: pageLink(path, to), onclick: () => scrollTo(0, 0) }, text);
  const links = h("div.row", page > 1 && link("Newer", page - 1), last < total && link("Older", page + 1));
  const place = h("small", first <= last && `${count(first)}–${count(last)} of ${count(total)}`);
  return (total > PAGE || page > 1) && h("footer.row.spread", place, links);
}
