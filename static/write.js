// Adds a word count to the writing form, and counts the characters that were not typed. It keeps no key and no time.
/* global answering */
(() => {
  "use strict";

  const box = /** @type {HTMLTextAreaElement} */ (document.getElementById("reply"));
  const { element, form, complain, isSending } = answering({
    fields: "[name=reply], [name=pasted], [name=unkeyed]",
    isReady,
    lock: (now) => (box.readOnly = now),
  });
  const fewest = Number(box.dataset.min);
  const most = Number(box.dataset.max ?? Infinity);
  /** The box's length when it was last looked at, and how much of that the coming input replaces. */
  let length = box.value.length;
  let replaced = 0;
  let keyIsDown = false;
  /** What was last copied or cut from the box. Moving one's own words is no paste. */
  let ownWords = "";
  let movesOwnWords = false;

  /** As the server's `counted_words` counts. */
  const words = () => box.value.match(/\p{Script=Han}|(?!\p{Script=Han})[\p{L}\p{N}][^\s\p{Script=Han}]*/gu)?.length ?? 0;

  const selected = () => box.value.slice(box.selectionStart, box.selectionEnd);

  /** @param {string} name */
  const counter = (name) => /** @type {HTMLInputElement} */ (form.elements.namedItem(name));

  /**
   * Notes what the box has gained since it was last looked at. An empty box starts afresh.
   * @param {"pasted" | "unkeyed" | "typed"} how
   */
  function noteGain(how) {
    const gained = Math.max(0, box.value.length - length + replaced);
    for (const name of ["pasted", "unkeyed"]) {
      counter(name).value = box.value.trim() === "" ? "" : String(Number(counter(name).value) + (name === how ? gained : 0));
    }
    length = box.value.length;
    replaced = 0;
  }

  function showCount() {
    /** @type {HTMLElement} */ (element("words").querySelector("b")).textContent = String(words());
    element("words").classList.toggle("over", words() > most);
  }

  /** @returns {boolean} */
  function isReady() {
    // An extension can set the text with no event.
    noteGain("unkeyed");
    if (words() >= fewest && words() <= most) return true;
    complain(words() === 0 ? box.dataset.empty : box.dataset.outside?.replace("#", String(words())));
    box.focus();
    return false;
  }

  /**
   * @param {Event} event
   * @param {DataTransfer | null} data
   */
  function onPaste(event, data) {
    movesOwnWords = ownWords !== "" && data?.getData("text/plain").replaceAll("\r", "") === ownWords;
    if (movesOwnWords || box.dataset.pasteBlocked === undefined) return;
    event.preventDefault();
    complain(box.dataset.pasteBlocked);
  }

  for (const type of ["copy", "cut", "dragstart"]) box.addEventListener(type, () => (ownWords = selected()));
  box.addEventListener("paste", (event) => onPaste(event, event.clipboardData));
  box.addEventListener("drop", (event) => onPaste(event, event.dataTransfer));
  box.addEventListener("keydown", (event) => {
    keyIsDown = true;
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.isComposing && !event.repeat && !isSending()) {
      form.requestSubmit(element("submit"));
    }
  });
  for (const type of ["keyup", "blur"]) box.addEventListener(type, () => (keyIsDown = false));
  box.addEventListener("beforeinput", () => {
    noteGain("unkeyed");
    replaced = selected().length;
  });
  box.addEventListener("input", (event) => {
    const type = event instanceof InputEvent ? event.inputType : "";
    if (/^insertFrom(Paste|Drop)/.test(type)) noteGain(movesOwnWords ? "typed" : "pasted");
    else noteGain(keyIsDown || /^(history|delete)/.test(type) ? "typed" : "unkeyed");
    element("trouble").hidden = true;
    showCount();
  });

  showCount();
  element("words").hidden = false;
  // On a touch screen the keyboard would cover the conversation.
  if (!matchMedia("(hover: none) and (pointer: coarse)").matches) box.focus({ preventScroll: true });
})();
