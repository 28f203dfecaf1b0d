// The shell: chooses the view that the address names, and handles theme, shortcuts and signing out.
import { overviewView } from "./overview/view.js";
import { jobsView } from "./jobs/view.js";
import { formView } from "./form/view.js";
import { jobView } from "./job/view.js";
import { isSignedIn, signOut } from "./lib/api.js";
import { h } from "./lib/dom.js";
import { empty } from "./lib/components.js";
import { signInView } from "./sign-in.js";

// A view fills `root` and works until `signal` aborts. It stays in place while its part of the address is the same.
const VIEWS = [
  [/^\/?$/, overviewView],
  [/^\/jobs(?=\?|$)/, jobsView],
  [/^\/jobs\/(\w+)/, jobView],
  [/^\/new(?:\/(\w+))?(?:\?(.*))?$/, formView],
  [/^.*/, () => Promise.reject(new Error("There is no such page."))],
];
const $ = (selector) => document.querySelector(selector);
let current = { place: null, life: new AbortController() };

async function open(place, view, ...parameters) {
  current.life.abort();
  current = { place, life: new AbortController() };
  const { signal } = current.life;
  const root = h("div.view");
  document.title = "Longline";
  document.body.classList.toggle("signed-out", view === signInView);
  $("#sign-out").hidden = !isSignedIn();
  $("#trouble").hidden = true;
  $("main").replaceChildren(root);
  $("main").focus({ preventScroll: true });
  scrollTo(0, 0);
  try {
    await view({ root, signal }, ...parameters);
  } catch (error) {
    if (signal.aborted) return;
    const back = h("a.button", { href: "#/jobs" }, "See all jobs");
    root.replaceChildren(h("section.card", empty("This cannot be shown", error.message, back)));
  }
}

function route() {
  const address = location.hash.slice(1);
  const [pattern, view] = VIEWS.find(([pattern]) => pattern.test(address));
  const [place, ...parameters] = address.match(pattern);
  const section = `#/${address.split(/[/?]/)[1] ?? ""}`;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === section ? "page" : null;
  if (place !== current.place) open(place, view, ...parameters);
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
addEventListener("unauthorized", () => current.place !== null && open(null, signInView, route));
addEventListener("hashchange", route);
if (localStorage.theme) setTheme(localStorage.theme);
route();
