// Building elements. A string always becomes a text node, never markup.

export const $ = (selector) => document.querySelector(selector);

export const el = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const badge = (text, tone = "") => el("span", { class: `badge ${tone}` }, text);

export const meter = (share, title) => el("span", { class: "meter", "--share": Math.max(0, share), title });

// Keeps the select as it is when nothing changed, since new options would close it under the pointer.
export function setOptions(select, options, value) {
  const signature = JSON.stringify(options);
  if (select.signature !== signature) {
    select.replaceChildren(...options.map(([value, label]) => el("option", { value }, label)));
    select.signature = signature;
  }
  select.value = value;
  select.classList.toggle("chosen", Boolean(value));
}

// A live update must not take the keyboard's place away.
export function keepingFocus(container, update) {
  const focused = document.activeElement;
  const hadFocus = container.contains(focused);
  update();
  if (!hadFocus || focused.isConnected) return;
  const twins = [...container.querySelectorAll(focused.tagName)];
  (twins.find((each) => each.href === focused.href) ?? container).focus({ preventScroll: true });
}

function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) continue;
    if (name.startsWith("--")) element.style.setProperty(name, value);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat(3)) if (child) element.append(child);
  return element;
}
