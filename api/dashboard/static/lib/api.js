// Calls to the API. Addresses are relative, so the dashboard also works under a proxy's prefix.
export const isSignedIn = () => Boolean(localStorage.session);

/** The address of a route, without the parameters that are empty. */
export function address(path, parameters = {}) {
  const url = new URL(path, document.baseURI);
  for (const [name, value] of Object.entries(parameters)) if (value) url.searchParams.set(name, value);
  return url.href;
}

async function call(url, options = {}) {
  const headers = options.headers ?? {
    "Content-Type": "application/json",
    "Longline-Session": localStorage.session ?? "",
  };
  const reply = await fetch(url, { ...options, headers, cache: "no-store" }).catch((error) => {
    throw options.signal?.aborted ? error : new Error("The server cannot be reached.");
  });
  if (reply.ok) return reply.status === 204 ? null : reply.json();
  if (reply.status === 401) {
    delete localStorage.session;
    dispatchEvent(new Event("unauthorized"));
  }
  const problem = await reply.json().catch(() => ({}));
  throw Object.assign(new Error(problem.detail ?? `The server answered ${reply.status}.`), { code: problem.code });
}

export const get = (path, parameters, signal) => call(address(path, parameters), { signal });
export const post = (path, body = {}) => call(address(path), { method: "POST", body: JSON.stringify(body) });
export const remove = (path) => call(address(path), { method: "DELETE" });

/** For a link, which the browser streams to disk. */
export const download = (path, parameters) => address(path, { ...parameters, session: localStorage.session });

/** The key itself is not kept: see `session.py`. */
export async function signIn(key) {
  if (/[^ -~]/.test(key)) throw new Error("The key has a character that no API key has. Copy it again.");
  const headers = { Authorization: `Bearer ${key}` };
  localStorage.session = (await call(address("v1/session"), { method: "POST", headers })).token;
}

export const signOut = () => remove("v1/session").finally(() => delete localStorage.session);
