// @ts-check
// Shows a stale write's refusal inside its form, which keeps its values and takes the current version.

const CONFLICT = 409;
const VERSION_FIELD = "[name=expected_version]";

/** @type {HTMLFormElement | null} For forms that a script sends from another element. */
let lastSubmittedForm = null;

/** @param {Event} event A form's submit or reset. */
function clearRefusal({ target, type }) {
  if (!(target instanceof HTMLFormElement)) return;
  target.querySelector(".stale-write")?.remove();
  if (type === "submit") lastSubmittedForm = target;
}

/** @param {Event} event An htmx:responseError. */
function showRefusal(event) {
  /** @type {{xhr: XMLHttpRequest, elt: Element}} */
  const { xhr, elt } = /** @type {CustomEvent} */ (event).detail;
  if (xhr.status !== CONFLICT || xhr.getResponseHeader("Content-Type") !== "application/json") return;
  /** @type {{version?: string, html: string}} */
  const { version, html } = JSON.parse(xhr.responseText);
  const form = elt.closest("form") ?? lastSubmittedForm;
  const field = form?.querySelector(VERSION_FIELD);
  if (!form || !version || !(field instanceof HTMLInputElement)) return;
  form.querySelector(".stale-write")?.remove();
  field.value = version;
  field.insertAdjacentHTML("afterend", html);
  field.nextElementSibling?.scrollIntoView({ block: "center" }); // Clear of the notice at the bottom.
  form.dispatchEvent(new Event("stale-write", { bubbles: true }));
}

document.addEventListener("submit", clearRefusal, true);
document.addEventListener("reset", clearRefusal, true);
document.addEventListener("htmx:responseError", showRefusal);
