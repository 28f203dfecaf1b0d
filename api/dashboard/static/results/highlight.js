// Finds the words and phrases of a text search in a page, in order to mark them and scroll to them.
import { h } from "../lib/dom.js";

const QUOTED = /["“”„«»]([^"“”„«»]*)["“”«»]/g;
const WORD = /[\p{L}\p{M}\p{N}]+/gu;
const PASSAGE = 2_000; // Characters. A passage is no longer than this.

/** It keeps the length of the text, so that positions in one hold for the other. */
const withoutAccents = (text) => text.replace(/[\u00c0-\u024f\u1e00-\u1eff]/g, (letter) => letter.normalize("NFD")[0]);

/** The `[start, end]` of each quoted phrase in `text`, or of each word if the query quotes nothing. */
export function matches(text, query) {
  const wordsOf = (part) => withoutAccents(part).match(WORD) ?? [];
  const phrases = [...query.matchAll(QUOTED)].map(([, phrase]) => wordsOf(phrase).join("[^\\p{L}\\p{N}]*"));
  const words = wordsOf(query).map((word) => word.replace(/(?<=[a-z]{4})(ing|ed|s)$/, "(?:$1)?"));
  const telling = words.filter((word) => !/^([a-z]{1,2}|the|and|for|how|what|with)$/i.test(word));
  const patterns = [phrases.filter(Boolean), telling, words].find((list) => list.length) ?? ["(?!)"];
  const found = withoutAccents(text).matchAll(new RegExp(patterns.join("|"), "giu"));
  return [...found].map((match) => [match.index, match.index + match[0].length]);
}

/** Highlights the matches in the passage that starts at `[data-target]` within each element, and scrolls to them. */
export function reveal(elements, query) {
  const all = elements.flatMap((element) => {
    const target = element.querySelector("[data-target]") ?? element;
    const ranges = rangesAfter(target, element, query);
    const marker = h("span");
    ranges[0]?.cloneRange().insertNode(marker);
    (ranges.length ? marker : target).scrollIntoView({ block: ranges.length ? "center" : "start" });
    return ranges;
  });
  CSS.highlights?.set("found", new Highlight(...all));
}

function rangesAfter(target, element, query) {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
  const nodes = []; // Each with its position in `text`.
  let text = "";
  for (walker.currentNode = target; text.length < PASSAGE && walker.nextNode(); text += walker.currentNode.data)
    nodes.push([walker.currentNode, text.length]);
  const point = (position) => {
    const [node, start] = nodes.findLast(([, start]) => start <= position);
    return [node, position - start];
  };
  return matches(text.slice(0, PASSAGE), query).map(([start, end]) => {
    const range = new Range();
    range.setStart(...point(start));
    range.setEnd(...point(end));
    return range;
  });
}
