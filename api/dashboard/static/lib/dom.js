// Builds and updates elements. Strings only ever become text nodes, so crawled text cannot become markup.
const SVG = new Set(["svg", "path", "rect", "g", "title"]);

/** `h("a.button", { href, onclick }, "Text", child, [more])`. Attributes are optional; empty children are dropped. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = SVG.has(tag)
    ? document.createElementNS("http://www.w3.org/2000/svg", tag)
    : document.createElement(tag);
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element[name] = value;
    else if (value != null && value !== false) element.setAttribute(name, value === true ? "" : value);
  }
  if (classes.length) element.classList.add(...classes);
  for (const node of nodes(children)) element.append(node);
  return element;
}

function nodes(children) {
  const present = children.flat(Infinity).filter((child) => child != null && child !== false && child !== "");
  return present.map((child) => (child instanceof Node ? child : new Text(child)));
}

/** Gives `parent` these children by changing only what differs, so that focus and selection outlast a refresh. */
export function show(parent, ...children) {
  const keyed = new Map([...parent.children].map((child) => [child.dataset.key, child]));
  let cursor = parent.firstChild;
  const dropUntil = (end) => {
    while (cursor && cursor !== end) {
      const next = cursor.nextSibling;
      cursor.remove();
      cursor = next;
    }
  };
  for (const node of nodes(children)) {
    const key = node.dataset?.key;
    const old = key ? keyed.get(key) : cursor;
    if (old?.parentNode === parent && old.nodeName === node.nodeName && old.dataset?.key === key) {
      dropUntil(old);
      cursor = old.nextSibling;
      update(old, node);
    } else parent.insertBefore(node, cursor);
  }
  dropUntil(null);
}

function update(old, node) {
  if (node instanceof Text) {
    if (old.data !== node.data) old.data = node.data;
    return;
  }
  for (const name of old.getAttributeNames())
    if (name !== "open" && !node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  old.onclick = node.onclick;
  if (node.type === "checkbox") old.checked = node.checked;
  show(old, [...node.childNodes]);
}
