// Keeps parts of a page up to date without disturbing whoever is using them.

import { Problem, sleep } from "../../shared/api.js";
import { h } from "../../shared/dom.js";

// A slow server is asked less often: a page waits at least this many times as long as an answer took.
const REST_FACTOR = 5;

async function whenVisible(signal) {
  while (document.hidden) await new Promise((resolve) => document.addEventListener("visibilitychange", resolve, { once: true, signal }));
}

/** Calls `refresh` every so often, one call at a time and never while the tab is hidden. */
export async function poll(seconds, refresh, signal) {
  let took = 0;
  while (!signal?.aborted) {
    try {
      await sleep(Math.max(seconds * 1000, took * REST_FACTOR), signal);
      await whenVisible(signal);
      const started = performance.now();
      await refresh();
      took = performance.now() - started;
    } catch (error) {
      // The shell tells of a lost connection, and the next round tries again.
      if (!(error instanceof Problem) && !signal?.aborted) throw error;
    }
  }
}

function morphChildren(shown, wanted) {
  const [old, fresh] = [[...shown.childNodes], [...wanted.childNodes]];
  fresh.forEach((node, index) => (old[index] ? morph(old[index], node) : shown.append(node)));
  for (const node of old.slice(fresh.length)) node.remove();
}

function morph(shown, wanted) {
  if (shown.isEqualNode(wanted)) return;
  const isSameThing = shown instanceof Element && shown.nodeName === wanted.nodeName && shown.dataset.key === wanted.dataset.key;
  if (!isSameThing) return shown.replaceWith(wanted);
  for (const name of shown.getAttributeNames()) if (!wanted.hasAttribute(name)) shown.removeAttribute(name);
  for (const { name, value } of wanted.attributes) if (shown.getAttribute(name) !== value) shown.setAttribute(name, value);
  morphChildren(shown, wanted);
}

/**
 * Changes only what differs, so that focus and scrolling stay. Elements keep their listeners,
 * so a button must sit inside a `data-key` that names what it acts on.
 */
export const update = (element, ...children) => morphChildren(element, h("div", null, children));

/** An element that shows `await draw()`, now and every so often. */
export async function liveRegion(seconds, draw, signal) {
  const element = h("div", { class: "stack" }, await draw());
  poll(seconds, async () => update(element, await draw()), signal);
  return element;
}
