// What every part of the page uses. Text only ever enters the page as text nodes.

export const $ = (id) => document.getElementById(id);

export const sleep = (milliseconds) => new Promise((wake) => setTimeout(wake, milliseconds));

/** An element from `tag.class.class`. Children that are null or false are left out. */
export function make(name, ...children) {
  const [tag, ...classes] = name.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  fill(element, ...children);
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat().filter((child) => child));
}

export function button(text, label, onclick) {
  return Object.assign(make("button.plain", text), { ariaLabel: label, onclick });
}

export const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`);

export const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 }).format;

/** About four digits, or enough to tell apart numbers that differ by `spread`. */
export function number(x, spread = 0) {
  if (x === null) return "NaN";
  const size = Math.abs(x);
  if (size >= 1e9 || (size && size < 1e-3)) return x.toExponential(2);
  if (spread > 0 && spread < size / 100) return x.toFixed(Math.min(Math.max(1 - Math.floor(Math.log10(spread)), 0), 5));
  if (Number.isInteger(x) || size >= 1000) return (Math.round(x) + 0).toLocaleString("en");
  return x.toFixed(size < 1 ? 3 : size < 100 ? 2 : 1);
}

/** Rounding never turns "sometimes" into "always" or "never". */
export function percent(share) {
  if (share > 0 && share < 0.01) return "<1%";
  return share > 0.99 && share < 1 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Send one of the messages in messages.py. */
export async function ask(kind, message) {
  const response = await fetch(`api/${kind}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify(message),
  });
  if (!response.ok) throw Object.assign(new Error(response.statusText), { status: response.status });
  return response.json();
}
