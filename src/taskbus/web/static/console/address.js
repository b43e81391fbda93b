// Addresses within the console, such as #/tasks/invoice-7 and #/tasks?status=failed.

export function address(section, id = null, query = {}) {
  const search = new URLSearchParams(Object.entries(query).filter(([, value]) => value != null && value !== ""));
  return `#/${section}${id == null ? "" : `/${encodeURIComponent(id)}`}${search.size ? `?${search}` : ""}`;
}

export function currentAddress() {
  const [, section = "", id, search] = /^#\/([^/?]*)(?:\/([^?]+))?(?:\?(.*))?/s.exec(location.hash) ?? [];
  return { section, id: id && decodeURIComponent(id), query: Object.fromEntries(new URLSearchParams(search)) };
}

/** Loads the page again, keeping the scroll position. */
export const reload = () => dispatchEvent(new Event("reloadpage"));

export function go(hash) {
  if (new URL(hash, location.href).hash === location.hash) reload();
  else location.hash = hash;
}
