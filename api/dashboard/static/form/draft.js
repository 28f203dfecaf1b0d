// What was typed into the form, by field. All kinds of job share it, and it outlasts Back and a reload.
import { splitUrls } from "./parse.js";

export const SECRETS = ["headers", "cookies", "proxy", "actions", "webhook", "login"];
const START_URLS = ["url", "urls", "seeds"];

let { typed = {}, isUsed = false } = JSON.parse(sessionStorage.draft ?? "{}");

/** Browsers write session storage to disk, so secrets stay in memory only. */
function store() {
  const harmless = Object.entries(typed).filter(([name]) => !SECRETS.includes(name));
  try {
    sessionStorage.draft = JSON.stringify({ typed: Object.fromEntries(harmless), isUsed });
  } catch {
    delete sessionStorage.draft; // A list of URLs can be larger than the storage.
  }
}

export const draft = {
  isUsed: () => isUsed,
  has: (name) => name in typed,

  /** Each kind of job has its own name for where it starts, so one of those that is untouched borrows from another. */
  get(name) {
    if (name in typed || !START_URLS.includes(name)) return typed[name];
    const other = START_URLS.map((alias) => typed[alias]?.trim()).find(Boolean);
    return name === "url" && other ? splitUrls(other.split("\n")[0])[0] : other;
  },

  update(changes) {
    [typed, isUsed] = [{ ...typed, ...changes }, false];
    store();
  },

  /** Until it is changed again, the draft is kept only for Back: the next new job starts empty. */
  markUsed() {
    isUsed = true;
    store();
  },

  clear() {
    [typed, isUsed] = [{}, false];
    store();
  },
};
