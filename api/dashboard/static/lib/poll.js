// Keeps a view fresh, and says so when it is not. One refresh runs at a time, and none while the tab is hidden.
import { clock } from "./format.js";

const LATE = 4_000; // Milliseconds without an answer, after which the figures no longer count as live.
export const RETRY = 2_000;
const banner = document.querySelector("#stale");
let freshAt;

/** Dims the view and says `why`. With no reason, the view is live again. */
export function markStale(why) {
  const since = freshAt ? ` What you see is from ${clock(freshAt, "medium")}.` : "";
  banner.textContent = why ? `${why.replace(/\.$/, "")}.${since}` : "";
  banner.hidden = !why;
  if (!why) freshAt = null;
}

/** Waits for the requests of `work`. A frozen server raises no error, so their lateness is what marks the view. */
export async function watch(work) {
  const timer = setTimeout(markStale, LATE, "The server is not answering");
  try {
    const value = await work;
    markStale(null);
    freshAt = Date.now() / 1000;
    return value;
  } finally {
    clearTimeout(timer);
  }
}

/**
 * Runs `refresh` now, and again after the seconds that it returns. The first failure is thrown; later ones are shown
 * and tried again. Gives a function that refreshes at once.
 */
export async function poll(signal, refresh) {
  let pause = 1000 * (await refresh());
  let wake;
  let urgent = false;
  const refreshNow = () => {
    urgent = true;
    wake();
  };
  document.addEventListener("visibilitychange", refreshNow, { signal });
  (async () => {
    while (!signal.aborted) {
      await new Promise((resolve) => setTimeout((wake = resolve), urgent ? 0 : pause));
      urgent = false;
      if (document.hidden || signal.aborted) continue;
      try {
        pause = 1000 * (await watch(refresh()));
      } catch (error) {
        if (signal.aborted) return;
        markStale(error.message);
        pause = RETRY;
      }
    }
  })();
  return refreshNow;
}
