// Making an edit, or proposing it, from any page of a tree.
import { beginSubmission, switchScope } from "../drafts/index.js";
import { runOnce } from "../duplicates.js";
import { on, one } from "../events.js";
import { clearSelection, getSelectionKey } from "../selection.js";
import { visit } from "../navigation.js";
import { complain } from "../notices.js";
import { holdKeysUntil } from "../typeahead.js";
import { may, post, Refusal, treeAddress } from "./server.js";

const NEWS_MILLISECONDS = 6000;
let queue = Promise.resolve();
let showOutcome = null;

/** The editor draws an outcome in place. Other pages are fetched again. */
export function whenEdited(handle) {
  showOutcome = handle;
}

export function tell(message) {
  const notice = Object.assign(document.createElement("p"), { className: "notice", textContent: `${message}.` });
  one("#notices").replaceChildren(notice);
  setTimeout(() => notice.remove(), NEWS_MILLISECONDS);
}

export function report(error) {
  if (error instanceof Refusal) complain(error.message);
  else if (error.name !== "AbortError") throw error;
}

/** One at a time, so that quick keys each act on the result of the last. */
export function inTurn(work) {
  const done = queue.then(work);
  queue = done.catch(() => {});
  return done;
}

/** Resolves to whether the dialog was closed by its button with the value "ok". */
export function confirmed(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "ok"), { once: true }));
}

async function propose(action) {
  const effect = await holdKeysUntil(post("effect", { action }));
  const dialog = one("#propose");
  one("[data-summary]", dialog).textContent = effect.summary;
  one("[data-effect]", dialog).textContent = `${effect.text}.`;
  switchScope(one("form", dialog), `${treeAddress()}#propose`);
  if (!(await confirmed(dialog))) return null;
  const finishSubmission = beginSubmission(one("form", dialog));
  const outcome = await post("propose", { action, reason: one("#reason").value });
  finishSubmission();
  return outcome;
}

/** The outcome, or null if the user thought better of a proposal. `seen` is the version it was made from. */
export function send(edit, seen) {
  const action = JSON.stringify(edit);
  return may() === "edit" ? post("edit", { action, seen }) : propose(action);
}

export async function show(outcome, address) {
  if (!outcome) return;
  one("[data-problem]")?.remove();
  if (one(".tree-editor")) {
    if (may() !== "edit" || /^(Nothing|Partly) /.test(outcome.summary)) tell(outcome.summary);
    await showOutcome(outcome, address);
  } else {
    document.addEventListener("htmx:afterSettle", () => tell(outcome.summary), { once: true });
    visit(location.href);
  }
}

/** `form` holds the typed text of `edit`, if it has any. Its draft is deleted once the edit is accepted. */
export function perform(edit, seen, address, form) {
  const finishSubmission = form && beginSubmission(form);
  const selectionKey = "within" in edit ? getSelectionKey() : null;
  const applyEdit = async () => {
    const outcome = await send(edit, seen);
    if (outcome) clearSelection(selectionKey, edit.documents);
    if (outcome) finishSubmission?.();
    await show(outcome, address);
  };
  return runOnce(JSON.stringify(edit), () => inTurn(applyEdit).catch(report));
}

export const revert = (name, fields) => inTurn(async () => show(await post(name, fields))).catch(report);

on("click", ".tree-page [data-edit]", (button) => {
  perform(JSON.parse(button.dataset.edit), one("[data-tree]").dataset.version);
});

on("click", "[data-revert]", (button) => {
  const { revert: name, confirm: question } = button.dataset;
  if (!question || confirm(question)) revert(name, { version: button.value });
});
