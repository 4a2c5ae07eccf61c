// Asks before a reload, a link or another form loses what was typed into a form that has `data-typed`.
(() => {
  "use strict";

  /** @type {Set<EventTarget | null>} */
  const unsaved = new Set();

  for (const form of document.querySelectorAll("form[data-typed]")) {
    form.addEventListener("input", () => unsaved.add(form));
  }
  document.addEventListener("submit", (event) => unsaved.delete(event.target));
  window.addEventListener("beforeunload", (event) => {
    if (unsaved.size > 0) event.preventDefault();
  });
})();
