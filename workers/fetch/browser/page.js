// Runs in every frame before the page's own scripts. `settle.py` explains the rules and supplies the figures.
(config, requests) => {
  const { setTimeout, requestAnimationFrame } = window;
  const now = performance.now.bind(performance);
  const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));
  const wrap = (owner, name, traps) => {
    if (owner[name]) owner[name] = new Proxy(owner[name], traps);
  };

  // These send UDP, which no proxy sees.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection", "WebTransport"]) delete window[name];

  // What the page is doing

  const timers = new Map(); // Of every kind: timeouts, intervals, animation frames and idle callbacks.
  const firings = new Map();
  const shadows = [];
  let grewAt = 0, chars = 0, mostChars = 0, parsed = false, hasChannel = false;
  // Since the last look. These are flags rather than times, as a busy machine can pause a page for any while.
  let changed = false, working = false;

  const observer = new MutationObserver((records) => ((changed = true), requests.noteChanges(records)));
  const observe = (root) => observer.observe(root, { subtree: true, childList: true, characterData: true });
  window.addEventListener("DOMContentLoaded", () => ((parsed = true), (grewAt = now()), observe(document)), true);

  const noting = (note) => ({
    apply(original, self, values) {
      const result = Reflect.apply(original, self, values);
      note(values[0], result);
      return result;
    },
  });
  for (const [name, cancel, kind] of [
    ["setTimeout", "clearTimeout", "timer"],
    ["setInterval", "clearInterval", "timer"],
    ["requestAnimationFrame", "cancelAnimationFrame", "frame"],
    ["requestIdleCallback", "cancelIdleCallback", "idle"],
  ]) {
    wrap(window, cancel, noting((id) => timers.delete(kind + id)));
    wrap(window, name, {
      apply(arm, _, [callback, delay, ...rest]) {
        const isFunction = typeof callback === "function";
        const wait = Math.max(Number(delay) || 0, 0);
        const signature = wait + (isFunction ? Function.prototype.toString.call(callback) : "");
        const plan = () => timers.set(kind + id, { due: now() + wait, isPoll: firings.get(signature) >= 2 });
        const fire = function (...values) {
          firings.set(signature, (firings.get(signature) ?? 0) + 1);
          name === "setInterval" ? plan() : timers.delete(kind + id);
          return isFunction ? callback.apply(this, values) : (0, eval)(callback);
        };
        const id = arm(fire, delay, ...rest);
        plan();
        return id;
      },
    });
  }
  // How frameworks slice a long render.
  wrap(MessagePort.prototype, "postMessage", noting(() => (working = true)));
  wrap(window.scheduler ?? {}, "postTask", noting(() => (working = true)));
  wrap(Element.prototype, "attachShadow", noting((_, root) => (shadows.push(root), observe(root))));
  for (const name of ["WebSocket", "EventSource", "Worker"]) {
    wrap(window, name, { construct: (...how) => ((hasChannel = true), Reflect.construct(...how)) });
  }

  const letters = (parts) => {
    const text = parts.map((part) => part?.innerText ?? "").join("");
    return text.replace(/[\d\s]+/g, "").length; // A clock or a counter adds nothing.
  };

  const measure = () => {
    const parts = shadows.flatMap((root) => [...root.children]).filter((part) => part.checkVisibility());
    chars = letters([document.body, ...parts]);
    if (chars > mostChars) [mostChars, grewAt] = [chars, now()];
  };

  const visible = (selector) => [...document.querySelectorAll(selector)].filter((part) => part.checkVisibility());

  const unfinished = (frameChars) => {
    const boilerplate = visible(config.boilerplate).filter((part) => !part.parentElement?.closest(config.boilerplate));
    return chars + frameChars - letters(boilerplate) < config.thin || visible(config.placeholders).length > 0;
  };

  const refresh = () => document.querySelector("meta[http-equiv=refresh i]")?.content ?? "";

  const busy = (frameChars, began) => {
    const [wasChanged, wasWorking] = [changed, working];
    changed = working = false;
    if (wasChanged) measure();
    const text = chars + frameChars;
    const deadline = grewAt + config.timerWait;
    const pollDeadline = text < config.thin ? deadline : grewAt + config.pollWait;
    const workDeadline = Math.max(deadline, began + config.timerWait); // A slow reply may only just have come.
    for (const { due, isPoll } of timers.values()) {
      if (Math.max(due, now()) < (isPoll ? pollDeadline : workDeadline)) return true;
    }
    if (wasWorking && now() < workDeadline) return true;
    const leaving = /[;,]\s*\S/.test(refresh()) && parseFloat(refresh()) * 1000 < config.timerWait;
    const empty = !text && window === top && document.scripts.length && !document.querySelector("iframe, frame");
    if (leaving || empty) return now() < deadline;
    return (hasChannel || wasChanged) && now() < pollDeadline;
  };

  // Serializing the DOM, with frames and shadow roots in place

  const frames = new WeakMap();

  const serialize = () => {
    const inert = document.implementation.createHTMLDocument("");
    const token = `frame${Math.random()}:`;
    const inlined = [];
    const special = new Set(); // What cannot be copied whole, and its ancestors.
    for (const element of document.querySelectorAll("*")) {
      if (element.shadowRoot || frames.has(element) || ["noscript", "frameset"].includes(element.localName)) {
        for (let node = element; node && !special.has(node); node = node.parentNode) special.add(node);
      }
    }
    const copy = (node, inShadow) => {
      const name = node.localName;
      if (!name || !(inShadow || special.has(node))) return [inert.importNode(node, true)];
      if (name === "noscript" || name === "noframes") return [];
      if (frames.get(node)) return [inert.createComment(token + (inlined.push(frames.get(node)) - 1))];
      if (name === "slot" && inShadow) {
        const assigned = node.assignedNodes({ flatten: true });
        return assigned.flatMap((child) => copy(child, child.getRootNode() !== document));
      }
      const standIn = { frameset: node === document.body ? "body" : "div", frame: "div" }[name];
      const twin = standIn ? inert.createElement(standIn) : inert.importNode(node, false);
      for (const child of (node.shadowRoot ?? node).childNodes) {
        for (const part of copy(child, inShadow || !!node.shadowRoot)) twin.appendChild(part);
      }
      return [twin];
    };
    const [root] = document.documentElement ? copy(document.documentElement, false) : [];
    const html = !root ? "" : window === top ? `<!DOCTYPE html>${root.outerHTML}` : asPartOfPage(root);
    return html.replace(new RegExp(`<!--${token}(\\d+)-->`, "g"), (_, index) => inlined[index]);
  };

  const asPartOfPage = (root) => {
    const body = root.querySelector("body");
    const status = performance.getEntriesByType("navigation")[0]?.responseStatus;
    if (!body || status >= 400 || location.protocol === "chrome-error:") return "";
    const absolute = (url) => (URL.canParse(url, document.baseURI) ? new URL(url, document.baseURI).href : url);
    for (const name of ["href", "src", "data-src", "poster", "srcset"]) {
      for (const element of body.querySelectorAll(`[${name}]:not(script, iframe, embed)`)) {
        const value = element.getAttribute(name);
        const each = (_, before, url) => before + absolute(url);
        element.setAttribute(name, name === "srcset" ? value.replace(/(^\s*|,\s+|\d[wx],)([^\s,]\S*[^\s,])/g, each) : absolute(value));
      }
    }
    return `<div>${body.innerHTML}</div>`;
  };

  // What the worker calls

  const read = async (budget, fresh, frameChars) => {
    const began = now();
    while (!parsed && document.readyState !== "complete") await sleep(10);
    if (fresh) {
      grewAt = now();
      firings.clear();
    }
    observe(document);
    measure();
    changed = false;
    do await sleep(config.quiet);
    while (busy(frameChars, began) && now() < began + budget);
    const html = serialize();
    return {
      html: html.length > config.maxLength ? null : html.toWellFormed(),
      content_type: document.contentType,
      chars: chars + frameChars,
      unfinished: unfinished(frameChars),
      failed_request: requests.failedRequest(),
      still_for: (now() - grewAt) / 1000,
      is_active: timers.size > 0 || hasChannel || !!refresh() || now() >= began + budget,
    };
  };

  // Moves by screens, so that whatever loads on sight is seen. Says whether the page moved.
  const scroll = async (screens) => {
    const room = (box) => box.scrollHeight - box.clientHeight;
    const area = (box) => box.clientWidth * box.clientHeight;
    const panes = [...document.querySelectorAll("body, body *")].filter(
      (box) => room(box) > 1 && /auto|scroll/.test(getComputedStyle(box).overflowY) && area(box) * 4 > innerWidth * innerHeight,
    );
    const boxes = [document.scrollingElement, ...panes].filter(Boolean);
    const goals = boxes.map((box) => Math.min(box.scrollTop + screens * box.clientHeight, room(box)));
    const strides = boxes.map((box, i) => Math.max(box.clientHeight, Math.abs(goals[i] - box.scrollTop) / 30));
    for (let step = 0; ; step++) {
      const moves = boxes.filter((box, i) => {
        const from = box.scrollTop;
        box.scrollTo({ top: Math.min(goals[i], screens < 0 ? Infinity : from + strides[i]), behavior: "instant" });
        return box.scrollTop !== from;
      });
      if (!moves.length || step > 30) return step > 0;
      await Promise.race([new Promise((wake) => requestAnimationFrame(() => setTimeout(wake))), sleep(200)]);
    }
  };

  Object.defineProperty(window, "__longline", { value: Object.freeze({ read, scroll, frames, failedRequest: requests.failedRequest }) });
}
