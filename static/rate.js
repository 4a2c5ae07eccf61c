// Adds keys, a saved draft and a safer submit to the rating form, which works without them.
(() => {
  "use strict";

  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const form = /** @type {HTMLFormElement} */ (element("next"));
  const keysOn = /** @type {HTMLInputElement} */ (element("keys").querySelector("input"));
  /** The places that the keys move between: a row of options, a criterion or a text box. */
  const stops = [.../** @type {NodeListOf<HTMLElement>} */ (form.querySelectorAll("[data-stop]"))];
  const assignment = String(new FormData(form).get("assignment"));
  // A correction has a draft of its own, so the next item's is still there after it.
  const draftKey = form.action;
  let current = 0;
  let sending = false;

  /** @param {ParentNode} within */
  const controls = (within) => [.../** @type {NodeListOf<HTMLInputElement>} */ (within.querySelectorAll('[name^="q."]'))];

  /** @param {HTMLInputElement} control */
  const isFilled = (control) => (control.type === "textarea" ? control.value.trim() !== "" : control.checked);

  /**
   * Storage can be blocked or full, and the form must work all the same.
   * @template T
   * @param {() => T} action
   */
  function tryStorage(action) {
    try {
      return action();
    } catch {
      return null;
    }
  }

  // The draft lives as long as the tab, so nothing is left behind on a shared computer.
  function saveDraft() {
    const answers = controls(form).filter(isFilled).map((control) => [control.name, control.value]);
    tryStorage(() => sessionStorage.setItem(draftKey, JSON.stringify({ assignment, answers })));
  }

  function restoreDraft() {
    /** @type {{assignment: string, answers: [string, string][]} | null} */
    const draft = tryStorage(() => JSON.parse(sessionStorage.getItem(draftKey) ?? "null"));
    if (draft?.assignment !== assignment) return;
    for (const [name, value] of draft.answers) {
      for (const control of controls(form).filter((control) => control.name === name)) {
        if (control.type === "textarea") control.value = value;
        else if (control.value === value) control.checked = true;
      }
    }
  }

  /**
   * A strength is asked for only once a reply has been preferred.
   * @param {HTMLElement} stop
   */
  function applies(stop) {
    const of = stop.dataset.strengthOf;
    return !of || ["first", "second"].includes(String(new FormData(form).get(of)));
  }

  /** @param {HTMLElement} stop */
  function isMissing(stop) {
    const required = stop.dataset.strengthOf ? applies(stop) : stop.matches("[aria-required], :has([aria-required])");
    return required && !controls(stop).some(isFilled);
  }

  /**
   * Past the last stop comes the submit button.
   * @param {number} index
   * @param {1 | -1} [direction]
   * @param {boolean} [preventScroll]
   */
  function goTo(index, direction = 1, preventScroll = false) {
    while (stops[index] && !applies(stops[index])) index += direction;
    current = Math.max(0, Math.min(index, stops.length));
    const options = stops[current] ? controls(stops[current]) : [];
    (options.find((option) => option.checked) ?? options[0] ?? element("submit")).focus({ preventScroll });
  }

  /** @param {string} message */
  function complain(message) {
    element("trouble").textContent = message;
    element("trouble").hidden = false;
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    // Enter also confirms a word in an input method. Safari reports that only as key code 229.
    if (event.isComposing || event.keyCode === 229 || event.altKey || !keysOn.checked) return;
    if (document.querySelector(":popover-open")) return;
    const target = /** @type {HTMLElement} */ (event.target);
    const typing = target instanceof HTMLTextAreaElement;
    if (event.key === "Enter") {
      if (event.shiftKey || target.closest("a, button, summary") || (typing && !form.contains(target))) return;
      event.preventDefault();
      if (!event.repeat) form.requestSubmit(element("submit"));
      return;
    }
    if (event.ctrlKey || event.metaKey || (target.closest("form") ?? form) !== form) return;
    if (event.key === "ArrowUp" || event.key === "ArrowDown") {
      const up = event.key === "ArrowUp";
      const atEdge = !typing || target.selectionStart === (up ? 0 : target.value.length);
      // Elsewhere the arrows scroll the conversation or a reply.
      if (!atEdge || !form.contains(target)) return;
      event.preventDefault();
      goTo(current + (up ? -1 : 1), up ? -1 : 1);
      return;
    }
    if (typing || event.repeat) return;
    const key = event.key.toLowerCase();
    const option = stops[current] && controls(stops[current]).find((control) => control.dataset.key === key);
    if (option) {
      event.preventDefault();
      option.checked = true;
      option.dispatchEvent(new Event("input", { bubbles: true }));
      goTo(current + 1);
    } else if (key === "s") {
      // A skip cannot be undone, so the key only moves to the button.
      document.getElementById("skip")?.focus();
    }
  }

  /** @param {SubmitEvent} event */
  async function onSubmit(event) {
    if (event.submitter?.hasAttribute("data-skips")) return;
    const missing = stops.filter(isMissing);
    if (missing.length > 0) {
      event.preventDefault();
      for (const stop of missing) stop.closest(".question")?.classList.add("faulty");
      complain(form.dataset.notSaved ?? "");
      goTo(stops.indexOf(missing[0]));
      return;
    }
    if (form.method !== "post") return;
    event.preventDefault();
    if (sending) return;
    sending = true;
    try {
      const body = new URLSearchParams([...new FormData(form)].map(([name, value]) => [name, String(value)]));
      const reply = await fetch(form.action, { method: "POST", body, redirect: "manual", signal: AbortSignal.timeout(20000) });
      if (reply.type === "opaqueredirect") {
        tryStorage(() => sessionStorage.removeItem(draftKey));
        location.replace(form.dataset.next ?? "");
      } else {
        // The server has something to say. A repeat is harmless, and shows its page.
        HTMLFormElement.prototype.submit.call(form);
      }
    } catch {
      sending = false;
      complain(form.dataset.connectionLost ?? "");
    }
  }

  form.addEventListener("input", (event) => {
    /** @type {HTMLElement} */ (event.target).closest(".question")?.classList.remove("faulty");
    if (!form.querySelector(".faulty")) element("trouble").hidden = true;
    saveDraft();
  });
  form.addEventListener("focusin", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const index = stops.findIndex((stop) => stop.contains(target));
    if (index >= 0) current = index;
    else if (target instanceof HTMLButtonElement) current = stops.length;
  });
  form.addEventListener("submit", onSubmit);
  document.addEventListener("keydown", onKey);
  keysOn.addEventListener("change", () => tryStorage(() => localStorage.setItem("keys", keysOn.checked ? "on" : "off")));

  keysOn.checked = tryStorage(() => localStorage.getItem("keys")) !== "off";
  element("keys").hidden = false;
  restoreDraft();
  if (keysOn.checked) goTo(Math.max(0, stops.findIndex(isMissing)), 1, true);
})();
