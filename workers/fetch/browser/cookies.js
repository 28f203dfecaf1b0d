// Keeps a job's secret cookies to their origin where the worker cannot. Runs before the page's scripts.
(config) => {
  const jar = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");

  // The user's cookies are not in the browser's jar, but scripts of their origin expect to see them.
  const given = Object.entries(config.cookies[window.origin] ?? {});
  if (given.length) {
    Object.defineProperty(Document.prototype, "cookie", {
      get() {
        const held = jar.get.call(this);
        const missing = given.filter(([name]) => !`; ${held}`.includes(`; ${name}=`));
        return [held, ...missing.map((pair) => pair.join("="))].filter(Boolean).join("; ");
      },
    });
  }

  // Chromium's cookies ignore ports and schemes. The worker removes secret ones from requests to the wrong origin, but
  // it sees neither WebSocket handshakes nor what scripts read.
  const wouldGetSecrets = (url) => {
    const owners = config.secretOrigins.map((origin) => new URL(origin)).filter((owner) => owner.hostname === url.hostname);
    const isUpgrade = (owner) => !owner.port && !url.port && url.protocol === "https:";
    return owners.length > 0 && !owners.some((owner) => owner.origin === url.origin || isUpgrade(owner));
  };
  window.WebSocket = new Proxy(window.WebSocket, {
    construct(original, values, target) {
      const address = String(values[0]).replace(/^ws/i, "http");
      if (URL.canParse(address, document.baseURI) && wouldGetSecrets(new URL(address, document.baseURI))) {
        throw new DOMException("The cookies of another port would be sent.", "SecurityError");
      }
      return Reflect.construct(original, values, target);
    },
  });
  if (URL.canParse(window.origin) && wouldGetSecrets(new URL(window.origin))) {
    Object.defineProperty(Document.prototype, "cookie", { get: () => "" });
    Object.defineProperty(window, "cookieStore", { value: undefined });
  }
}
