// Tells whether a page lacks its content because one of its own data requests failed. Runs before the page's scripts.
//
// Adverts, beacons and side widgets fail all the time, so a failure alone means nothing. Text that is added to the page
// is credited to the request that ended last, and the verdict rests on what the page's main part has to show for it.
(config) => {
  const NOTICE = 200; // Text that follows a failed request is an error notice if it is shorter than this.
  const INTRODUCTION = 1200; // A page with more text has content, whatever request of it fails.
  const failures = new Map(); // The status by URL. It is 0 for a network error.
  const added = { success: new Set(), failure: new Set() };
  const addresses = new WeakMap(); // Of each Response and XMLHttpRequest.
  let latest = null;

  const ended = (address, status) => {
    if (!URL.canParse(address, document.baseURI)) return;
    const url = new URL(address, document.baseURI).href;
    if (status >= 200 && status < 400) {
      failures.delete(url);
      latest = added.success;
    } else if ([0, 401, 403, 429].includes(status) || status >= 500) {
      failures.set(url, status);
      latest = added.failure;
    }
  };

  window.fetch = new Proxy(window.fetch, {
    apply(original, self, values) {
      const [resource, options] = values;
      const reply = Reflect.apply(original, self, values);
      const isBeacon = [resource, options].some((how) => how?.keepalive || how?.mode === "no-cors");
      if (isBeacon) return reply;
      const address = resource?.url ?? String(resource);
      return reply.then(
        (response) => (response.status && ended(address, response.status), addresses.set(response, address), response),
        (error) => {
          if (error?.name === "TypeError" || error?.name === "TimeoutError") ended(address, 0); // Not if it was aborted.
          throw error;
        },
      );
    },
  });

  // Other requests can end between a reply's headers and its body, so a request ends once more when its body is read.
  // That may also be cut short, or be a maintenance notice where JSON was expected.
  for (const name of ["json", "text"]) {
    Response.prototype[name] = new Proxy(Response.prototype[name], {
      apply: (original, response, values) =>
        Reflect.apply(original, response, values).then(
          (body) => (addresses.has(response) && response.status && ended(addresses.get(response), response.status), body),
          (error) => {
            if (response.url && response.status === 200 && error?.name !== "AbortError") ended(response.url, 0);
            throw error;
          },
        ),
    });
  }

  XMLHttpRequest.prototype.open = new Proxy(XMLHttpRequest.prototype.open, {
    apply(original, request, values) {
      for (const event of addresses.has(request) ? [] : ["load", "error", "timeout"]) {
        request.addEventListener(event, () => ended(addresses.get(request), request.status));
      }
      addresses.set(request, String(values[1]));
      return Reflect.apply(original, request, values);
    },
  });

  // Call this with the records of a MutationObserver.
  const noteChanges = (records) => {
    for (const record of latest && latest.size < 1000 ? records : []) {
      for (const node of record.type === "childList" ? record.addedNodes : [record.target]) latest.add(node);
    }
  };

  const ASIDES = `${config.boilerplate}, dialog, [role=dialog], [role=complementary]`;
  const EXTRAS = /(^|[^a-z])ads?([^a-z]|$)|advert|banner|sponsor|widget|sidebar|comment|related|recommend/i;
  const letters = (text) => (text ?? "").replace(/\s+/g, "").length;
  const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

  const failedRequest = () => {
    if (!failures.size || !document.body) return null;
    const main = document.querySelector("main, [role=main]") ?? document.body;
    const isContent = (node) => {
      let element = node instanceof Element ? node : node.parentElement;
      if (!main.contains(element) || !element.checkVisibility()) return false;
      for (; element !== main; element = element.parentElement) {
        if (element.matches(ASIDES) || EXTRAS.test(`${element.id} ${element.getAttribute("class")}`)) return false;
      }
      return true;
    };
    const texts = [];
    for (const walker = document.createTreeWalker(main, NodeFilter.SHOW_TEXT); walker.nextNode(); ) {
      if (letters(walker.currentNode.data) && isContent(walker.currentNode)) texts.push(walker.currentNode);
    }
    const length = (chosen) => sum(texts.filter(chosen).map((text) => letters(text.data)));
    if (length(() => true) >= INTRODUCTION) return null;

    const source = (node) => node && ([added.failure, added.success].find((set) => set.has(node)) ?? source(node.parentNode));
    const [afterFailure, afterSuccess] = [added.failure, added.success].map((set) => length((text) => source(text) === set));
    const hasNotice = afterFailure > 0 && afterFailure < NOTICE;
    const gaps = [...main.querySelectorAll(`${config.placeholders}, tbody, :is(div, section, ul, ol)[id]`)].filter(isContent);
    const hasGap =
      gaps.some((box) => box.matches(config.placeholders) || !(box.childElementCount || letters(box.textContent))) ||
      texts.some((text) => /^\s*\p{L}[\p{L} ]{2,40}(\.\.\.|…)\s*$/u.test(text.data)); // "Loading…" in any language.
    const isBare = !length((text) => !text.parentElement.closest("h1, h2, h3, a, button, label, th"));
    const wasFilled = afterSuccess >= config.blank || (afterSuccess > afterFailure && !hasGap);
    if (wasFilled || afterFailure >= NOTICE || !(hasNotice || hasGap || isBare)) return null;
    const [url, status] = [...failures].find(([url]) => url.startsWith(`${location.origin}/`)) ?? [...failures][0];
    return { url, status };
  };

  return { noteChanges, failedRequest };
}
