// What the rating and the writing form share: a saved draft, a safer submit, and the flag's panel. Both work without it.
/* global drafts */
/* exported answering */
"use strict";

/**
 * Restores the form's draft, and takes over its submit.
 * @param {object} task
 * @param {string} task.fields A selector of the task's own controls.
 * @param {() => boolean} task.isReady Whether the form may go. If not, it has said why.
 * @param {(now: boolean) => void} task.lock Keeps out what would be entered too late to be sent.
 */
function answering({ fields, isReady, lock }) {
  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  const form = /** @type {HTMLFormElement} */ (element("next"));
  // A correction has a draft of its own, so the next item's is still there after it.
  const draftKey = `${form.action} ${new FormData(form).get("assignment")}`;
  const entered = [.../** @type {NodeListOf<HTMLInputElement>} */ (form.querySelectorAll(`${fields}, :is(input, textarea)[name^="flag"]`))];
  let sending = false;

  /** @param {HTMLInputElement} control */
  const isTicked = (control) => ["radio", "checkbox"].includes(control.type);

  /** @param {HTMLInputElement} control */
  const isFilled = (control) => (isTicked(control) ? control.checked : control.value.trim() !== "");

  /** @returns {[string, string][]} */
  const entries = () => entered.filter(isFilled).map((control) => [control.name, control.value]);

  /** What the server has. Only what differs from it is a draft. A form that it has refused, it does not have. */
  const asServed = element("trouble").hidden ? JSON.stringify(entries()) : "[]";

  function saveDraft() {
    if (form.method !== "post" || JSON.stringify(entries()) === asServed) drafts.remove(draftKey);
    else drafts.save(draftKey, entries());
  }

  /** A draft holds the whole form, so what it lacks was unticked or cleared. */
  function restoreDraft() {
    const draft = drafts.read(draftKey);
    if (!draft) return;
    for (const control of entered) {
      const values = draft.filter(([name]) => name === control.name).map(([, value]) => value);
      if (isTicked(control)) control.checked = values.includes(control.value);
      else control.value = values[0] ?? "";
    }
    document.getElementById("restored")?.removeAttribute("hidden");
  }

  /** @param {string | undefined} message */
  function complain(message) {
    element("trouble").textContent = message ?? "";
    element("trouble").hidden = false;
  }

  /**
   * Enter on a reason chooses it and closes the panel. It would otherwise submit the form.
   * @param {KeyboardEvent} event
   */
  function onFlagKey(event) {
    if (event.key !== "Enter" || !(event.target instanceof HTMLInputElement)) return;
    event.preventDefault();
    event.stopPropagation();
    event.target.click();
    element("flag-panel").hidePopover();
  }

  /** @param {SubmitEvent} event */
  async function onSubmit(event) {
    const button = /** @type {HTMLButtonElement} */ (event.submitter ?? element("submit"));
    if (!button.hasAttribute("data-skips") && !isReady()) return event.preventDefault();
    if (form.method !== "post") return;
    event.preventDefault();
    if (!sending) await send(button);
  }

  /** @param {boolean} now */
  function showSending(now) {
    sending = now;
    lock(now);
    element("saving").textContent = now ? (form.dataset.saving ?? "") : "";
    element("saving").hidden = !now;
    element("trouble").hidden = true;
  }

  /** @param {HTMLButtonElement} button */
  async function send(button) {
    const action = button.hasAttribute("formaction") ? button.formAction : form.action;
    const body = new URLSearchParams([...new FormData(form, button)].map(([name, value]) => [name, String(value)]));
    /** @type {HTMLElement | null} */ (form.querySelector(":popover-open"))?.hidePopover();
    showSending(true);
    try {
      const reply = await fetch(action, { method: "POST", body, redirect: "manual", signal: AbortSignal.timeout(75000) });
      if (reply.type === "opaqueredirect") {
        drafts.remove(draftKey);
        location.replace(form.dataset.next ?? "");
        return;
      }
      // The server has something to say. A repeat is harmless, and shows its page.
      form.removeEventListener("submit", onSubmit);
      form.requestSubmit(button);
    } catch {
      showSending(false);
      complain(form.dataset.connectionLost);
    }
  }

  form.addEventListener("input", saveDraft);
  form.addEventListener("submit", onSubmit);
  element("flag-panel").addEventListener("keydown", onFlagKey);
  document.getElementById("cancel")?.addEventListener("click", () => drafts.remove(draftKey));
  restoreDraft();
  return { element, form, isFilled, saveDraft, complain, isSending: () => sending };
}
