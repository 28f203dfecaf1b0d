// Reads what users type into the form. Each function throws an error in plain words if it cannot.
import { count } from "../lib/format.js";

const SCHEME = /^https?:\/\//i;
const HOST = /^(localhost|[\d.]{7,}|([\p{L}\d-]+\.)+\p{L}{2,})(:\d+)?(?=[/?#]|$)/iu;

/** Thousands may be grouped, as in 1,000 or 1 000. A decimal comma is refused, since 1,5 could be a slip. */
export function parseNumber(text, field) {
  const isWhole = field.type === "integer";
  const grouped = isWhole ? /^[1-9]\d{0,2}([,.'’_\s]\d{3})+$/ : /^[1-9]\d{0,2}([,'’_\s]\d{3})+(\.\d+)?$/;
  const plain = grouped.test(text) ? text.replace(isWhole ? /\D/g : /[^\d.]/g, "") : text;
  const number = /^[-+]?(\d+\.?\d*|\.\d+)$/.test(plain) ? Number(plain) : NaN;
  if (isWhole && !Number.isInteger(number)) throw new Error("Enter a whole number, such as 100.");
  if (Number.isNaN(number)) throw new Error("Enter a number, with a point before any decimals, such as 1.5.");
  if (number < field.minimum) throw new Error(`Enter at least ${count(field.minimum)}.`);
  if (number <= field.exclusiveMinimum) throw new Error(`Enter more than ${count(field.exclusiveMinimum)}.`);
  if (number > field.maximum) throw new Error(`Enter at most ${count(field.maximum)}.`);
  return number;
}

export function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`This is not valid JSON: ${error.message}.`);
  }
}

/** The items of a list, each as `{ text, line }`. `split` cuts a line that may hold several. */
export function listItems(text, split = (line) => [line]) {
  const itemsOf = (line, index) => split(line.trim()).map((item) => ({ text: item, line: index + 1 }));
  return text
    .split("\n")
    .flatMap(itemsOf)
    .filter((item) => item.text);
}

export const splitNames = (line) => line.split(/[\s,;]+/);

/** URLs may be parted by commas, semicolons or spaces. A path may hold those too, so what follows one decides. */
export function splitUrls(line) {
  const [first, ...rest] = line.replace(/^[\s,;]+|(?<![\s,;])[\s,;]+$/g, "").split(/([\s,;]+)/);
  const urls = [first];
  for (let index = 0; index < rest.length; index += 2) {
    const [separator, next] = [rest[index], rest[index + 1]];
    if (startsUrl(urls.at(-1), separator, next)) urls.push(next);
    else urls[urls.length - 1] += separator + next;
  }
  return urls;
}

function startsUrl(previous, separator, next) {
  const hasPath = /[/?#]./.test(previous.replace(SCHEME, ""));
  if (SCHEME.test(next) || !hasPath) return true;
  const host = next.match(HOST)?.[0];
  // Alone, "b.pdf" in "https://example.org/a b.pdf" could be a host, but is more likely the end of a file's name.
  const isSurelyHost = host && (host !== next || /^www\.|:/.test(host));
  return Boolean(host) && (isSurelyHost || separator.length > 1 || (/\s/.test(separator) && !SCHEME.test(previous)));
}
