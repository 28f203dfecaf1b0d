// Calls to the API. Addresses are relative, so the dashboard also works under a proxy's prefix.
const READ_TIMEOUT = 30_000;

export const isSignedIn = () => Boolean(localStorage.session);

/** `{ name, admin }` of the key that is signed in. Empty on a server without keys. */
export let account = {};

/** The address of a route, without the parameters that are empty. */
export function address(path, parameters = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  return url.href;
}

/** An error has the API's `code`, and `isTemporary` if the same request may work later. */
async function call(url, options = {}) {
  const headers = options.headers ?? {
    "Content-Type": "application/json",
    "Longline-Session": localStorage.session ?? "",
  };
  const unreachable = () => {
    throw Object.assign(new Error("The server cannot be reached."), { isTemporary: true });
  };
  const reply = await fetch(url, { ...options, headers, cache: "no-store" }).catch(unreachable);
  if (reply.ok) return reply.status === 204 ? null : reply.json().catch(unreachable);
  if (reply.status === 401) {
    delete localStorage.session;
    account = {};
    dispatchEvent(new Event("unauthorized"));
  }
  const { detail = `The server answered ${reply.status}.`, code } = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(detail), { code, isTemporary: reply.status >= 500 });
}

export function get(path, parameters, signal) {
  const signals = [AbortSignal.timeout(READ_TIMEOUT), signal].filter(Boolean);
  return call(address(path, parameters), { signal: AbortSignal.any(signals) });
}

export const post = (path, body = {}) => call(address(path), { method: "POST", body: JSON.stringify(body) });
export const patch = (path, body) => call(address(path), { method: "PATCH", body: JSON.stringify(body) });
export const remove = (path) => call(address(path), { method: "DELETE" });

/** For a link, which the browser streams to disk. */
export const download = (path, parameters) => address(path, { ...parameters, session: localStorage.session });

/** The key itself is not kept: see `session.py`. */
export async function signIn(key) {
  if (!key) throw new Error("Enter an API key.");
  if (/[^ -~]/.test(key)) throw new Error("The key has a character that no API key has. Copy it again.");
  const headers = { Authorization: `Bearer ${key}` };
  localStorage.session = (await call(address("v1/session"), { method: "POST", headers })).token;
}

export async function loadAccount(signal) {
  if (isSignedIn() && !("admin" in account)) account = await get("v1/session", {}, signal);
}

export async function signOut() {
  sessionStorage.clear();
  await remove("v1/session").finally(() => delete localStorage.session);
}
