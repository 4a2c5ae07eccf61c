// Keeps the part of a page that has the id "live" up to date: often while it has `data-busy`, and never once it has `data-still`.
(() => {
  "use strict";

  const PAUSE_MS = 10000;
  const BUSY_PAUSE_MS = 1000;

  const is = (/** @type {string} */ selector) => document.querySelector(selector) !== null;
  const pause = () => (is("#live[data-busy]") ? BUSY_PAUSE_MS : PAUSE_MS);

  /** Someone is using it, or nobody is looking. */
  const mustWait = () =>
    document.hidden ||
    is("#live :focus, #live :popover-open") ||
    [...document.querySelectorAll("#live input")].some((input) => input instanceof HTMLInputElement && input.value !== input.defaultValue);

  async function refresh() {
    if (is("#live[data-still]")) return;
    const started = Date.now();
    try {
      if (mustWait()) return;
      // After a refused form, the page's own address is not one that can be fetched.
      const reply = await fetch(document.getElementById("live")?.dataset.next ?? location.href, { redirect: "error" });
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
      if (fresh && !mustWait()) document.getElementById("live")?.replaceWith(fresh);
      document.getElementById("lost")?.toggleAttribute("hidden", fresh !== null);
    } catch {
      // The last figures stay until the server answers again.
      document.getElementById("lost")?.removeAttribute("hidden");
    } finally {
      // A large study is asked less often, so that an open tab never keeps the server busy.
      setTimeout(refresh, Math.max(pause(), 10 * (Date.now() - started)));
    }
  }

  setTimeout(refresh, pause());
})();
