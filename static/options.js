// Keys for a list of options: an option's number ticks it, and in a long list its first letters find it.
/* exported optionKeys */
"use strict";

const optionKeys = (() => {
  /** What was typed counts as one word or number for so many milliseconds. */
  const PAUSE = 1500;
  let typed = "";
  let typedAt = 0;

  /**
   * "None of these" and the other options rule each other out.
   * @param {Event} event
   */
  function keepNoneApart({ target: box }) {
    if (!(box instanceof HTMLInputElement) || box.type !== "checkbox" || !box.checked) return;
    for (const other of box.closest(".choices, .criteria")?.querySelectorAll("input") ?? []) {
      if ((other.value === "none") !== (box.value === "none")) other.checked = false;
    }
  }
  // Before a draft is saved.
  document.addEventListener("input", keepNoneApart, true);

  /**
   * @param {HTMLInputElement[]} options
   * @param {string} start
   */
  function findByLetters(options, start) {
    const label = (/** @type {HTMLInputElement} */ option) => option.parentElement?.querySelector("span")?.textContent?.toLowerCase() ?? "";
    const found = options.find((option) => label(option).startsWith(start));
    if (found && (start.length > 1 || !label(/** @type {HTMLInputElement} */ (document.activeElement)).startsWith(start))) return found;
    // One letter, again and again, goes through the options that start with it.
    if (new Set(start).size > 1) return undefined;
    const alike = options.filter((option) => label(option).startsWith(start[0]));
    return alike[(alike.findIndex((option) => option === document.activeElement) + 1) % alike.length];
  }

  /**
   * Takes a key, if it is one for this list. Says whether it did, and whether that has answered the question.
   * @param {KeyboardEvent} event
   * @param {HTMLElement} list
   * @returns {"ignored" | "taken" | "answered"}
   */
  return (event, list) => {
    const digits = Number(list.dataset.digits);
    const isDigit = /^\d$/.test(event.key);
    if (!isDigit && !(digits > 1 && /^\p{L}$/u.test(event.key))) {
      typed = "";
      return "ignored";
    }
    event.preventDefault();
    const goesOn = event.timeStamp - typedAt < PAUSE && /^\d/.test(typed) === isDigit;
    typed = (goesOn ? typed : "") + event.key.toLowerCase();
    typedAt = event.timeStamp;
    const options = [...list.querySelectorAll("input")];
    if (!isDigit) {
      findByLetters(options, typed)?.focus();
      return "taken";
    }
    if (typed.length < digits) return "taken";
    const option = options.find((each) => each.dataset.key === typed);
    typed = "";
    option?.focus();
    option?.click();
    return option?.type === "radio" ? "answered" : "taken";
  };
})();
