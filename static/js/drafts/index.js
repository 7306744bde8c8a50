// @ts-check
// Text typed in any form is stored until it is saved or discarded, and restored when that form is rendered again.
import { on, onRender } from "../events.js";
import {
  findForms,
  getDefaultValue,
  getFields,
  getHiddenFields,
  getLabel,
  getScope,
  getValue,
  isDraftable,
  isModified,
  isTextField,
  setValue,
} from "./fields.js";
import { renderMenu } from "./menu.js";
import { deleteExpiredDrafts, listScopes, readDraft, registerUser, writeDraft } from "./storage.js";

/** @type {WeakSet<Element>} */
const initializedElements = new WeakSet();
/** @type {{ field: import("./fields.js").Field, scope: string, key: string } | null} */
let lastFocus = null;

/** @param {string} scope */
export const hasDraft = (scope) => readDraft(scope) !== null;

/**
 * Store the modified fields of `form`. Stored fields that this rendering lacks are retained.
 * @param {HTMLFormElement} form
 */
export function saveDraft(form) {
  if (!isDraftable(form)) return;
  const scope = getScope(form);
  const fields = readDraft(scope)?.fields ?? {};
  for (const [key, field] of getFields(form)) {
    delete fields[key];
    if (!isModified(field)) field.classList.remove("restored");
    else
      fields[key] = {
        label: getLabel(field),
        value: getValue(field),
        baseValue: getDefaultValue(field),
        isText: isTextField(field),
      };
  }
  writeDraft(scope, {
    title: document.title.replace(/ · Scattergather$/, ""),
    url: location.pathname + location.search,
    savedAt: Date.now(),
    fields,
    hiddenValues: Object.fromEntries(getHiddenFields(form).map(({ name, value }) => [name, value])),
    version: form.dataset.version,
  });
  renderMenu();
}

/** @param {HTMLFormElement} form */
function clearMarkers(form) {
  for (const field of form.querySelectorAll(".restored")) field.classList.remove("restored");
  for (const message of form.querySelectorAll(".draft-conflict")) message.remove();
}

/** @param {HTMLFormElement} form */
export function discardDraft(form) {
  writeDraft(getScope(form), null);
  clearMarkers(form);
  renderMenu();
}

/**
 * Snapshot the draft of `form` before a request. Call the result on success: it deletes what was sent, and
 * retains anything typed since.
 * @param {HTMLFormElement} form
 * @returns {() => void}
 */
export function beginSubmission(form) {
  const scope = getScope(form);
  const sentFields = readDraft(scope)?.fields ?? {};
  return () => {
    const draft = readDraft(scope);
    for (const [key, { value }] of Object.entries(sentFields)) {
      if (draft?.fields[key]?.value === value) delete draft.fields[key];
      // The form may have been rendered again, with the draft, while the request was pending.
      for (const copy of findForms(scope).filter((other) => other !== form)) {
        const field = getFields(copy).get(key);
        if (field && getValue(field) === value) setValue(field, getDefaultValue(field));
      }
    }
    writeDraft(scope, draft);
    findForms(scope).forEach(clearMarkers);
    renderMenu();
  };
}

/** @param {HTMLFormElement} form */
function restoreDraft(form) {
  const draft = readDraft(getScope(form));
  if (!draft) return;
  const conflicts = [];
  for (const [key, field] of getFields(form)) {
    const stored = draft.fields[key];
    if (!stored || stored.value === getValue(field)) continue;
    const currentValue = getDefaultValue(field);
    if (stored.baseValue !== currentValue)
      conflicts.push(`${stored.label} has changed since you began. It now reads: “${currentValue.trim()}”`);
    setValue(field, stored.value);
    field.classList.add("restored");
    form.hidden = false;
  }
  if (!conflicts.length) return;
  form.append(
    Object.assign(document.createElement("p"), {
      className: "problem draft-conflict",
      textContent: conflicts.join("\n"),
    }),
  );
  // With the draft's own version, the server refuses the first save instead of overwriting the other change.
  if (draft.version) form.dataset.version = draft.version;
  for (const field of getHiddenFields(form)) field.value = draft.hiddenValues[field.name] ?? field.value;
}

/**
 * Point a reusable form, such as a dialog's, at `scope` and show the draft of that scope.
 * @param {HTMLFormElement} form
 * @param {string} scope
 */
export function switchScope(form, scope) {
  for (const field of getFields(form).values()) setValue(field, getDefaultValue(field));
  clearMarkers(form);
  form.dataset.draftScope = scope;
  restoreDraft(form);
}

/** Move the focus and the selection from a removed field to its replacement. */
function restoreFocus() {
  if (!lastFocus || lastFocus.field.isConnected) return;
  const { field: removed, scope, key } = lastFocus;
  const [form] = findForms(scope);
  const field = form && getFields(form).get(key);
  lastFocus = null;
  if (!field || field instanceof HTMLSelectElement || removed instanceof HTMLSelectElement) return;
  form.hidden = false;
  form.closest("details")?.toggleAttribute("open", true);
  field.focus({ preventScroll: true });
  if (removed.selectionStart !== null) field.setSelectionRange(removed.selectionStart, removed.selectionEnd);
}

/** Restore the drafts of all newly rendered forms. Call it after replacing forms without htmx. */
export function restoreDrafts() {
  const main = document.querySelector("main");
  if (main && !initializedElements.has(main)) {
    initializedElements.add(main);
    registerUser();
  }
  for (const form of document.forms) {
    if (initializedElements.has(form) || !isDraftable(form)) continue;
    initializedElements.add(form);
    // Typing may have begun before this module was loaded.
    if ([...getFields(form).values()].some((field) => isTextField(field) && isModified(field)))
      saveDraft(form);
    else restoreDraft(form);
  }
  restoreFocus();
  renderMenu();
}

/**
 * Return whether `xhr` saved its form, as opposed to failing, redirecting to sign-in or showing field errors.
 * @param {XMLHttpRequest} xhr
 */
function isSaved(xhr) {
  if (!xhr.status || xhr.status >= 400 || xhr.getResponseHeader("HX-Redirect")?.startsWith(getSignInUrl()))
    return false;
  return !new DOMParser()
    .parseFromString(xhr.responseText, "text/html")
    .querySelector("form .problem[role=alert]:not([hidden])");
}

const getSignInUrl = () => document.querySelector("main")?.dataset.signInUrl ?? "";

document.addEventListener("htmx:beforeSend", (event) => {
  const { xhr, requestConfig } = /** @type {CustomEvent} */ (event).detail;
  const form = requestConfig.elt.closest("form[data-draft-scope]");
  if (requestConfig.verb !== "post" || !form || !hasDraft(getScope(form))) return;
  const finishSubmission = beginSubmission(form);
  // `readystatechange` precedes the swap, which would restore the draft.
  xhr.addEventListener(
    "readystatechange",
    () => xhr.readyState === xhr.DONE && isSaved(xhr) && finishSubmission(),
  );
});

document.addEventListener("focusin", ({ target }) => {
  const field = /** @type {import("./fields.js").Field} */ (target);
  const scope = field.form?.dataset.draftScope;
  const entry =
    field.form &&
    scope &&
    isTextField(field) &&
    [...getFields(field.form)].find(([, other]) => other === field);
  lastFocus = entry ? { field, scope, key: entry[0] } : null;
});
document.addEventListener("submit", () => (lastFocus = null), true);
document.addEventListener("pointerdown", ({ target }) => {
  if (target !== lastFocus?.field) lastFocus = null;
});

on("input", "form", saveDraft);
on("stale-write", "form", saveDraft);
on("reset", "form[data-draft-scope]", discardDraft);
on("click", "[data-discards-draft]", (/** @type {HTMLElement} */ button) => {
  const scope = button.dataset.discardsDraft ?? "";
  writeDraft(scope, null);
  for (const form of findForms(scope)) form.reset();
  renderMenu();
});
on("submit", "#sign-out", (/** @type {HTMLElement} */ _form, /** @type {Event} */ event) => {
  const scopes = listScopes();
  if (scopes.length && !confirm("Signing out discards your unsaved text. Sign out?"))
    return event.preventDefault();
  for (const scope of scopes) writeDraft(scope, null);
});
addEventListener("storage", renderMenu);

deleteExpiredDrafts();
onRender(restoreDrafts);
