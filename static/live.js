// Keeps the part of a page that has the id "live" up to date.
(() => {
  "use strict";

  const PAUSE_MS = 10000;

  /** Someone is using it, or nobody is looking. */
  const mustWait = () => document.hidden || document.querySelector("#live :focus, #live :popover-open") !== null;

  async function refresh() {
    const started = Date.now();
    try {
      if (mustWait()) return;
      const reply = await fetch(location.href, { redirect: "error" });
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html").getElementById("live");
      if (fresh && !mustWait()) document.getElementById("live")?.replaceWith(fresh);
    } catch {
      // The last figures stay until the server answers again.
    } finally {
      // A large study is asked less often, so that an open tab never keeps the server busy.
      setTimeout(refresh, Math.max(PAUSE_MS, 10 * (Date.now() - started)));
    }
  }

  setTimeout(refresh, PAUSE_MS);
})();
