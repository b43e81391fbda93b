// The signed-in key, and the API called with it.

import { connect } from "../shared/api.js";
import { forgetSecret, takeSecret } from "../shared/secret.js";

// A list may answer with empty pages before its end. This many are passed over without a click.
const EMPTY_PAGES = 20;

export const key = takeSecret("key");

/** Sends "reachable", "unreachable" and "unauthenticated". */
export const connection = new EventTarget();

export const api = connect(key, {
  onReachable: (isReachable) => connection.dispatchEvent(new Event(isReachable ? "reachable" : "unreachable")),
  onUnauthenticated: () => connection.dispatchEvent(new Event("unauthenticated")),
});

export function signOut() {
  forgetSecret("key");
  location.reload();
}

export async function pageOf(route, query, signal) {
  let page = { items: [], nextCursor: query.cursor };
  for (let tries = 0; tries < EMPTY_PAGES; tries++) {
    page = await api.get(route, { query: { ...query, cursor: page.nextCursor }, signal });
    if (page.items.length || !page.nextCursor) break;
  }
  return page;
}

export async function* each(route, query = {}, signal = undefined) {
  let cursor;
  do {
    const page = await api.get(route, { query: { limit: 1000, ...query, cursor }, signal });
    yield* page.items;
    cursor = page.nextCursor;
  } while (cursor);
}

export const queueNames = async (signal) => (await Array.fromAsync(each("/queues", {}, signal))).map(({ name }) => name);

/** Null if there is no such thing. */
export const find = (route, signal) =>
  api.get(route, { signal }).catch((problem) => (problem.code === "not_found" ? null : Promise.reject(problem)));
