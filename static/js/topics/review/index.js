// @ts-check
// The review table's keys, buttons and selection.
import { isModified } from "../../drafts/fields.js";
import { discardDraft, saveDraft } from "../../drafts/index.js";
import { on, onRender } from "../../events.js";
import { holdKeysUntil } from "../../typeahead.js";
import { promptForBulkEdit, promptForCut } from "../bulk.js";
import { inTurn, report, tell } from "../editing.js";
import { may } from "../server.js";
import { queryOne } from "./queries.js";
import { approveRows, clearError, revertEdit, saveFields, submitEdit } from "./saving.js";
import {
  getForm,
  getRow,
  getTable,
  initializeTable,
  listCheckboxes,
  listFields,
  listSelectedRows,
  refreshOutline,
  refreshTable,
  renderSelection,
} from "./table.js";

/** @type {HTMLTableElement | null} */
let initializedTable = null;
let anchorId = "";
let isRefreshQueued = false;

onRender(() => {
  const table = getTable();
  if (!table || table === initializedTable) return;
  initializedTable = table;
  initializeTable(table);
  renderSelection();
  inTurn(refreshOutline).catch(report);
});

// A burst of edits causes one request. The connection's banner reports a failure.
document.addEventListener("live:changed", () => {
  if (!getTable() || isRefreshQueued) return;
  isRefreshQueued = true;
  inTurn(async () => {
    isRefreshQueued = false;
    const version = await refreshOutline();
    if (version > Number(getTable()?.dataset.version)) await refreshTable();
  }).catch(() => {});
});

/** @param {boolean} isChecked */
function selectAll(isChecked) {
  for (const checkbox of listCheckboxes()) checkbox.checked = isChecked;
  renderSelection();
}

on("change", "#select-all-topics", (/** @type {HTMLInputElement} */ checkbox) => selectAll(checkbox.checked));
on("click", ".review-page [data-clears-topics]", () => {
  selectAll(false);
  queryOne("#select-all-topics").focus({ preventScroll: true });
});
on("click", "#review-table tbody [type=checkbox]", extendSelection);

/**
 * @param {HTMLInputElement} checkbox
 * @param {MouseEvent} event
 */
function extendSelection(checkbox, event) {
  const checkboxes = listCheckboxes();
  const indexes = [checkboxes.findIndex(({ id }) => id === anchorId), checkboxes.indexOf(checkbox)];
  if (event.shiftKey && indexes[0] >= 0) {
    for (const other of checkboxes.slice(Math.min(...indexes), Math.max(...indexes) + 1))
      other.checked = checkbox.checked;
  }
  anchorId = checkbox.id;
  renderSelection();
}

/**
 * @param {string} command
 * @param {HTMLTableRowElement[]} rows
 */
async function runBulkCommand(command, rows) {
  if (command === "approve") return approveRows(rows);
  if (command === "accept") {
    if (rows.some((row) => queryOne("[data-drafted]", row)))
      return saveFields(rows.flatMap(listFields), { acceptsDrafts: true });
    return tell("None of these topics has a drafted note");
  }
  await holdKeysUntil(inTurn(() => {}));
  const version = getTable()?.dataset.version;
  const topics = rows.map((row) => Number(row.dataset.topic));
  const edit = await promptForBulkEdit(command, topics);
  return edit && submitEdit(edit, version, edit.action === "group" ? queryOne("#naming form") : undefined);
}

on("click", ".review-page #bulk-commands [data-do]", async (/** @type {HTMLElement} */ button) => {
  const rows = listSelectedRows();
  if (!(await runBulkCommand(button.dataset.do ?? "", rows)) || !getTable()) return;
  const hasFocus = document.activeElement === document.body || queryOne("#bulk-commands:focus-within");
  for (const row of rows) queryOne("[type=checkbox]", row).checked = false;
  renderSelection();
  const row = rows.find(({ isConnected }) => isConnected);
  if (hasFocus)
    (row ? queryOne("[type=checkbox]", row) : queryOne("#select-all-topics")).focus({ preventScroll: true });
});

on("click", ".review-page [data-cuts]", async (/** @type {HTMLElement} */ button) => {
  await holdKeysUntil(inTurn(() => {}));
  const version = getTable()?.dataset.version;
  const edit = await promptForCut(Number(button.dataset.cuts) || null);
  if (edit) submitEdit(edit, version);
});
on("click", "[data-reverts]", (/** @type {HTMLElement} */ button) =>
  revertEdit(button.dataset.reverts ?? ""),
);

on("click", "#review-table [data-name]", (/** @type {HTMLElement} */ button) => {
  const [field] = listFields(getRow(button));
  field.value = button.dataset.name ?? "";
  saveDraft(getForm(field));
  field.focus();
  saveFields([field]);
});
on("click", "[data-do=accept-draft]", (/** @type {HTMLElement} */ button) =>
  saveFields(listFields(getRow(button)).slice(1), { acceptsDrafts: true }),
);
on("click", "[data-do=toggle-status]", (/** @type {HTMLElement} */ button) => {
  const topics = [Number(getRow(button).dataset.topic)];
  submitEdit({ action: "ratify_topics", topics, ratified: !button.matches(".ratified") });
});

// The first click selects the whole name, so that typing replaces it.
on("mousedown", "#review-table [name=label]:not(:focus, [readonly])", selectName);

/**
 * @param {HTMLTextAreaElement} field
 * @param {MouseEvent} event
 */
function selectName(field, event) {
  event.preventDefault();
  field.focus();
  field.select();
}

// As in a spreadsheet, leaving a cell saves it. A proposal needs Enter.
on("focusout", "#review-table textarea", (/** @type {HTMLTextAreaElement} */ field) => {
  if (may() === "edit" && isModified(field) && document.activeElement !== field)
    saveFields([field], { isImplicit: true });
});

/**
 * Focus the control in the same column as `origin`, `offset` rows further.
 * @param {HTMLElement} origin
 * @param {1 | -1} offset
 */
function focusAdjacentRow(origin, offset) {
  const row = getTable()?.tBodies[0].rows[getRow(origin).sectionRowIndex + offset];
  const cell = row?.cells[origin.closest("td")?.cellIndex ?? 0];
  const control = cell && queryOne("textarea, input, button, a", cell);
  control?.focus();
  if (control?.name === "label") control.select();
  return control;
}

/** @param {HTMLTextAreaElement} field */
function discardText(field) {
  field.value = field.defaultValue;
  clearError(field);
  discardDraft(getForm(field));
  queryOne("[type=checkbox], a", getRow(field)).focus();
  inTurn(refreshTable).catch(report);
}

/**
 * Return the handler of `event`, a key pressed in a row, or null if it has none.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 * @returns {(() => void) | null}
 */
function findRowKeyHandler({ key, altKey, ctrlKey, metaKey, shiftKey, repeat }, target) {
  const isField = target instanceof HTMLTextAreaElement;
  if ((key === "ArrowDown" || key === "ArrowUp") && (altKey || !isField)) {
    return () => {
      const next = focusAdjacentRow(target, key === "ArrowDown" ? 1 : -1);
      if (!shiftKey || !(target instanceof HTMLInputElement) || !next) return;
      target.checked = next.checked = true;
      renderSelection();
    };
  }
  if (!may()) return null;
  if (key === "Escape" && isField) return () => discardText(target);
  if (key !== "Enter") return null;
  const isApproval = ctrlKey || metaKey;
  if (!isApproval && (!isField || (shiftKey && target.name === "scope_note"))) return null;
  return () => {
    if (repeat) return;
    if (isApproval) approveRows([getRow(target)]);
    else if (isField) saveFields([target], { acceptsDrafts: true });
    focusAdjacentRow(target, 1);
  };
}

/**
 * While a field has unsaved text, Ctrl+Z is left to the browser.
 * @param {KeyboardEvent} event
 * @param {HTMLElement} target
 */
function findUndoKeyHandler({ key, ctrlKey, metaKey, shiftKey }, target) {
  const operation = { z: shiftKey ? "redo" : "undo", y: "redo" }[key.toLowerCase()];
  const isTyping = target instanceof HTMLTextAreaElement ? isModified(target) : target.matches("#search");
  return operation && (ctrlKey || metaKey) && !isTyping && may() === "edit"
    ? () => revertEdit(operation)
    : null;
}

// Capturing precedes the handler of the keys that all pages share.
document.addEventListener(
  "keydown",
  (event) => {
    const { target } = event;
    if (!getTable() || queryOne("dialog[open]") || event.isComposing || !(target instanceof HTMLElement))
      return;
    const handleKey =
      findUndoKeyHandler(event, target) ??
      (target.closest("#review-table td") && findRowKeyHandler(event, target));
    if (!handleKey) return;
    event.preventDefault();
    event.stopPropagation();
    handleKey();
  },
  true,
);

// Suggestions can change while the tree's version does not.
document.addEventListener("review:stale", () => inTurn(refreshTable).catch(report));
