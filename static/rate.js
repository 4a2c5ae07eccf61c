// Adds keys to the rating form, and marks what is missing in it. It works without them.
/* global answering, drafts, optionKeys */
(() => {
  "use strict";

  /** The places that the keys move between: a row of options, a criterion or a text box. */
  const stops = [.../** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll("#next [data-stop]"))];
  const { element, form, isFilled, saveDraft, complain, isSending } = answering({
    fields: '[name^="q."]',
    isReady,
    lock: (now) => stops.forEach((stop) => (stop.inert = now)),
  });
  const keysOn = /** @type {HTMLInputElement} */ (element("keys").querySelector("input"));
  /** The main pointer is a finger, so the keyboard is on the screen and Return starts a new line. */
  const onTouchScreen = matchMedia("(hover: none) and (pointer: coarse)").matches;
  /** The pane of replies that have several turns. */
  const threads = document.getElementById("threads");
  let current = 0;

  /** @param {ParentNode} within */
  const controls = (within) => [.../** @type {NodeListOf<HTMLInputElement>} */ (within.querySelectorAll('[name^="q."]'))];

  /**
   * A button that shows while a pane cuts its content off, and scrolls it on.
   * @param {HTMLElement} pane
   * @param {string | undefined} label
   */
  function overflowCue(pane, label) {
    const cue = Object.assign(document.createElement("button"), { type: "button", className: "more", textContent: label });
    const update = () => (cue.hidden = pane.scrollHeight - pane.scrollTop - pane.clientHeight < 16);
    cue.addEventListener("click", () => pane.scrollBy({ top: pane.clientHeight * 0.7 }));
    pane.addEventListener("scroll", update);
    new ResizeObserver(update).observe(pane);
    return cue;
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
    const required = stop.dataset.strengthOf ? applies(stop) : stop.matches("[aria-required], [data-required], :has([aria-required])");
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

  /**
   * @param {KeyboardEvent} event
   * @param {HTMLElement} target
   */
  function onEnter(event, target) {
    const box = target instanceof HTMLTextAreaElement ? target : null;
    if (event.shiftKey || target.closest("a, button, summary") || (box && (onTouchScreen || !form.contains(box)))) return;
    event.preventDefault();
    if (event.repeat) return;
    const skip = document.getElementById("skip");
    // The keys move on to the text box by themselves, so the S of a skip lands there.
    if (skip && box?.value.toLowerCase() === "s") {
      box.value = "";
      saveDraft();
      skip.focus();
      complain(form.dataset.skipAgain ?? "");
    } else {
      form.requestSubmit(element("submit"));
    }
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    // Enter also confirms a word in an input method. Safari reports that only as key code 229.
    if (event.isComposing || event.keyCode === 229 || event.altKey || !keysOn.checked) return;
    if (isSending() || document.querySelector(":popover-open")) return;
    const target = /** @type {HTMLElement} */ (event.target);
    const typing = target instanceof HTMLTextAreaElement;
    if (event.key === "Enter") {
      onEnter(event, target);
      return;
    }
    if (event.ctrlKey || event.metaKey || (target.closest("form") ?? form) !== form) return;
    if (threads && threads.scrollHeight > threads.clientHeight && (event.key === "PageUp" || event.key === "PageDown")) {
      event.preventDefault();
      threads.scrollBy({ top: threads.clientHeight * (event.key === "PageUp" ? -0.7 : 0.7) });
      return;
    }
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
    const outcome = stops[current]?.dataset.digits ? optionKeys(event, stops[current]) : "ignored";
    if (outcome === "answered") goTo(current + 1);
    if (outcome !== "ignored") return;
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

  /** @returns {boolean} */
  function isReady() {
    const missing = stops.filter(isMissing);
    if (missing.length === 0) return true;
    for (const stop of missing) stop.closest(".question")?.classList.add("faulty");
    complain(form.dataset.notSaved);
    goTo(stops.indexOf(missing[0]));
    return false;
  }

  form.addEventListener("input", (event) => {
    /** @type {HTMLElement} */ (event.target).closest(".question")?.classList.remove("faulty");
    if (!form.querySelector(".faulty")) element("trouble").hidden = true;
  });
  form.addEventListener("focusin", (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const index = stops.findIndex((stop) => stop.contains(target));
    if (index >= 0) current = index;
    else if (target instanceof HTMLButtonElement) current = stops.length;
  });
  document.addEventListener("keydown", onKey);
  keysOn.addEventListener("change", () => drafts.attempt(() => localStorage.setItem("keys", keysOn.checked ? "on" : "off")));

  keysOn.checked = drafts.attempt(() => localStorage.getItem("keys")) !== "off";
  element("keys").hidden = false;
  for (const reply of /** @type {NodeListOf<HTMLElement>} */ (document.querySelectorAll(".reply [data-side], #threads"))) {
    reply.after(overflowCue(reply, form.dataset.more));
  }
  element("foot").prepend(overflowCue(form, form.dataset.moreQuestions));
  // On a touch screen the ring of the focus would look like a choice.
  if (keysOn.checked && !onTouchScreen) goTo(Math.max(0, stops.findIndex(isMissing)), 1, true);
})();
