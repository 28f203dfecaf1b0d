// Links to Flower, which has a login of its own.
import { webLink, withCode } from "../lib/components.js";
import { h } from "../lib/dom.js";

const LOGIN =
  "Sign in as `longline`, with the password that `longline serve` printed: " +
  "`LONGLINE_FLOWER_PASSWORD`, or else the file `flower-password` in the data folder.";

/** Nothing if the server knows of no Flower. */
export function flowerLink(url, text, path = "") {
  const link = url && webLink(path ? url.replace(/\/?$/, path) : url, `${text} ↗`);
  return link && h("p.flower", link, h("small", withCode(LOGIN)));
}
