// Adds keys to the form that codes a reason. It works without them.
/* global optionKeys */
(() => {
  "use strict";

  const list = /** @type {HTMLElement | null} */ (document.querySelector("#next .choices"));
  const form = list?.closest("form");
  if (!list || !form) return;

  document.addEventListener("keydown", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || target.closest("a, summary, button")) return;
    // A key that is held down would code the next reason unseen.
    if (event.key === "Enter") event.preventDefault();
    if (event.repeat) return;
    if (event.key === "Enter") form.requestSubmit();
    else optionKeys(event, list);
  });
  /** @type {HTMLElement | null} */ (list.querySelector("input:enabled"))?.focus({ preventScroll: true });
})();
