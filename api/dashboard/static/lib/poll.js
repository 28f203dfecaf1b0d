// Keeps a view fresh. One refresh runs at a time, and none while the tab is hidden.
const trouble = document.querySelector("#trouble");

/**
 * Runs `refresh` now, and again after the seconds that it returns. The first failure is thrown; later ones are shown
 * and tried again. Gives a function that refreshes at once.
 */
export async function poll(signal, refresh) {
  let seconds = await refresh();
  let wake;
  let urgent = false;
  const hurry = () => {
    urgent = true;
    wake();
  };
  document.addEventListener("visibilitychange", hurry, { signal });
  (async () => {
    while (!signal.aborted) {
      await new Promise((resolve) => setTimeout((wake = resolve), urgent ? 0 : seconds * 1000));
      urgent = false;
      if (document.hidden || signal.aborted) continue;
      try {
        seconds = await refresh();
        trouble.hidden = true;
      } catch (error) {
        if (signal.aborted) return;
        trouble.textContent = `${error.message.replace(/\.$/, "")}. What you see may be out of date.`;
        trouble.hidden = false;
        seconds = 3;
      }
    }
  })();
  return hurry;
}
