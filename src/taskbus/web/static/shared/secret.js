// A sign-in link carries its secret after "#", which browsers never send to a server.
// It is kept for this tab only, so closing the tab signs out.

const slot = (name) => `taskbus.${name}`;
const inAddress = (name) => new URLSearchParams(location.hash.slice(1)).get(name);

export const keepSecret = (name, secret) => sessionStorage.setItem(slot(name), secret);

export const forgetSecret = (name) => sessionStorage.removeItem(slot(name));

/** Call once, at start, with "token" or "key". Gives the secret, or null. */
export function takeSecret(name) {
  const take = () => {
    const secret = inAddress(name);
    if (!secret) return false;
    keepSecret(name, secret);
    history.replaceState(null, "", location.pathname + location.search);
    return true;
  };
  take();
  // A link pasted into an open tab changes only the fragment, which loads nothing by itself.
  addEventListener("hashchange", () => take() && location.reload());
  return sessionStorage.getItem(slot(name));
}
