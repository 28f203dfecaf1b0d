// Shows the view that the address names, and handles the theme, shortcuts and signing out.
import { formView } from "./form/view.js";
import { jobView } from "./job/view.js";
import { jobsView } from "./jobs/view.js";
import { account, isSignedIn, loadAccount, signOut } from "./lib/api.js";
import { empty } from "./lib/components.js";
import { h } from "./lib/dom.js";
import { keyName } from "./lib/format.js";
import { RETRY, markStale, watch } from "./lib/poll.js";
import { overviewView } from "./overview/view.js";
import { editScheduleView, newScheduleView } from "./schedules/editor.js";
import { schedulesView } from "./schedules/list.js";
import { scheduleView } from "./schedules/view.js";
import { signInView } from "./sign-in.js";

// A view fills `root` and works until `signal` aborts. It stays open while its pattern matches the same text.
const VIEWS = [
  [/^\/?(?=\?|$)/, overviewView],
  [/^\/jobs(?=\?|$)/, jobsView],
  [/^\/jobs\/(\w+)/, jobView],
  [/^\/new(?:\/(\w+))?(?:\?(.*))?$/, formView],
  [/^\/schedules(?=\?|$)/, schedulesView],
  [/^\/schedules\/new(?:\/(\w+))?(?:\?(.*))?$/, newScheduleView],
  [/^\/schedules\/(\w+)\/edit$/, editScheduleView],
  [/^\/schedules\/(\w+)(?=\?|$)/, scheduleView],
  [/^.*/, () => Promise.reject(new Error("There is no such page."))],
];
const $ = (selector) => document.querySelector(selector);
let current = { path: null, controller: new AbortController() };

async function open(path, view, ...parameters) {
  current.controller.abort();
  current = { path, controller: new AbortController() };
  const { signal } = current.controller;
  const root = h("div.view");
  document.title = "Longline";
  document.body.classList.toggle("signed-out", view === signInView);
  markStale(null);
  $("main").replaceChildren(root);
  $("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await watch(showAccount(signal).then(() => view({ root, signal }, ...parameters)));
  } catch (error) {
    if (signal.aborted) return;
    const next = error.isTemporary ? h("p", "Trying again…") : h("a.button", { href: "#/jobs" }, "See all jobs");
    markStale(null);
    root.replaceChildren(h("section.card", empty("This cannot be shown", error.message, next)));
    if (error.isTemporary) setTimeout(() => signal.aborted || open(path, view, ...parameters), RETRY);
  }
}

async function showAccount(signal) {
  await loadAccount(signal);
  $("#account").hidden = !isSignedIn();
  $("#account span").textContent = keyName(account) + (account.name && account.admin ? " (admin)" : "");
}

function route() {
  const address = location.hash.slice(1);
  const [pattern, view] = VIEWS.find(([pattern]) => pattern.test(address));
  const [path, ...parameters] = address.match(pattern);
  const section = `#/${address.split(/[/?]/)[1] ?? ""}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  if (path !== current.path) open(path, view, ...parameters);
}

function setTheme(theme) {
  document.documentElement.dataset.theme = localStorage.theme = theme;
}

$("#theme").onclick = () => {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  setTheme((localStorage.theme ?? system) === "dark" ? "light" : "dark");
};
$("#sign-out").onclick = () => signOut().finally(() => location.reload());

addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog")) return;
  const target = $(`[aria-keyshortcuts="${CSS.escape(event.key)}"]`);
  if (!target?.checkVisibility()) return;
  event.preventDefault();
  target.focus();
  target.click();
});
addEventListener("unauthorized", () => current.path !== null && open(null, signInView, route));
addEventListener("hashchange", route);
if (localStorage.theme) setTheme(localStorage.theme);
route();
