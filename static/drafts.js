// Keeps what a participant has entered and not sent, and offers it back when its item is no longer the one in hand.
// A rater's drafts last as long as the tab, so that nothing is left behind on a shared computer. A writer has more to lose,
// and theirs outlast the browser. Logging out or withdrawing drops both.
"use strict";

/** @typedef {[string, string][]} Entries */

const draftsLast = document.currentScript?.hasAttribute("data-lasting");

const drafts = {
  store: () => (draftsLast ? localStorage : sessionStorage),

  /**
   * Storage can be blocked or full, and the pages must work all the same.
   * @template T
   * @param {() => T} action
   */
  attempt(action) {
    try {
      return action();
    } catch {
      return null;
    }
  },

  /**
   * A draft's key is the address that its form goes to, a space, and its assignment.
   * @param {string} key
   * @returns {Entries | null}
   */
  read: (key) => drafts.attempt(() => JSON.parse(drafts.store().getItem(key) ?? "null")),

  /**
   * @param {string} key
   * @param {Entries} entries
   */
  save: (key, entries) => void drafts.attempt(() => drafts.store().setItem(key, JSON.stringify(entries))),

  /** @param {string} key */
  remove: (key) => void drafts.attempt(() => drafts.store().removeItem(key)),

  keys: () => drafts.attempt(() => Object.keys(drafts.store())) ?? [],
};

document.addEventListener("submit", ({ target }) => {
  if (!(target instanceof Element) || !target.matches("[data-logout], #withdraw")) return;
  drafts.attempt(() => {
    for (const store of [sessionStorage, localStorage]) {
      Object.keys(store).filter((key) => key.startsWith(location.origin)).forEach((key) => store.removeItem(key));
    }
  });
});

(async () => {
  const offer = document.getElementById("unsent");
  if (!offer) return;
  const link = /** @type {HTMLAnchorElement} */ (document.getElementById("unsent-open"));
  const prefix = `${new URL("rate", link.href)} `;
  const inHand = document.querySelector("[name=assignment]")?.getAttribute("value");

  /**
   * Drops a draft's answers. Its flag is sent all the same, and a reload shows the thanks for it.
   * @param {string} key
   */
  const drop = async (key) => {
    const flag = (drafts.read(key) ?? []).filter(([name]) => name.startsWith("flag"));
    if (flag.every(([, value]) => value === "")) return drafts.remove(key);
    const body = new URLSearchParams([...flag, ["assignment", key.slice(prefix.length)], ["flag_only", "yes"]]);
    const reply = await fetch(new URL("skip", link.href), { method: "POST", body, redirect: "manual" });
    const stored = reply.type === "opaqueredirect";
    // 422 says that the item is not theirs, or is gone.
    if (stored || reply.status === 422) drafts.remove(key);
    if (stored) location.reload();
  };

  for (const key of drafts.keys().filter((key) => key.startsWith(prefix) && key !== prefix + inHand)) {
    link.search = `assignment=${key.slice(prefix.length)}`;
    const { status } = await fetch(link.href, { redirect: "manual" });
    if (status === 200) {
      offer.hidden = false;
      document.getElementById("unsent-discard")?.addEventListener("click", () => drop(key).then(() => (offer.hidden = true)));
      return;
    }
    if (status === 409 || status === 410) await drop(key);
  }
})().catch(() => {
  // With no connection the drafts stay, for the next page.
});
