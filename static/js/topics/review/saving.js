// @ts-check
// Sends the review table's edits, one at a time.
import { isModified } from "../../drafts/fields.js";
import { beginSubmission, saveDraft } from "../../drafts/index.js";
import { inTurn, report, send, tell } from "../editing.js";
import { may, post, Refusal, treeAddress } from "../server.js";
import { queryOne } from "./queries.js";
import { getForm, getRow, getTable, listFields, refreshTable } from "./table.js";

const CONFLICT_STATUS = 409;

/** @param {{ summary: string }} outcome */
function announceOutcome({ summary }) {
  queryOne("[data-problem]")?.remove();
  if (may() !== "edit" || /^(Nothing|Partly) /.test(summary)) tell(summary);
}

/**
 * Run `task` after the earlier ones, unless the user has opened another tree by then.
 * @template T
 * @param {() => Promise<T>} task
 * @returns {Promise<T | undefined>}
 */
function enqueueTask(task) {
  const treeUrl = treeAddress();
  const result = inTurn(() => (treeUrl === treeAddress() ? task() : undefined)).catch(report);
  return /** @type {Promise<T | undefined>} */ (result);
}

/**
 * Send `edit`, which was made from `version`. Resolve to true if it was applied or proposed.
 * @param {import("../bulk.js").Edit} edit
 * @param {string} [version] By default the table's, once earlier edits are applied.
 * @param {HTMLFormElement} [form] The form in which the edit's text was typed.
 */
export const submitEdit = (edit, version, form) =>
  enqueueTask(async () => {
    const finishSubmission = form && beginSubmission(form);
    const outcome = await send(edit, version ?? getTable()?.dataset.version);
    if (!outcome) return false;
    finishSubmission?.();
    announceOutcome(outcome);
    await refreshTable();
    return true;
  });

/** @param {string} operation "undo" or "redo". */
export const revertEdit = (operation) =>
  enqueueTask(async () => {
    announceOutcome(await post(operation));
    await refreshTable();
  });

/** @param {HTMLTextAreaElement} field */
export const clearError = (field) => queryOne(".problem", getForm(field))?.remove();

/**
 * Show `error` beside the modified `fields`. After a conflict, the next save overwrites the other text.
 * @param {HTMLTextAreaElement[]} fields
 * @param {Refusal} error
 */
async function showError(fields, error) {
  const values = error.status === CONFLICT_STATUS ? await refreshTable() : new Map();
  const unsavedFields = fields.filter((field) => field.isConnected && isModified(field));
  if (!unsavedFields.length) report(error);
  for (const field of unsavedFields) {
    const lines = [error.message];
    if (values.has(field.id)) {
      if (values.get(field.id) !== field.defaultValue) lines.push(`It now reads: “${values.get(field.id)}”`);
      lines.push("Your text is kept. Press Enter to use it, or Esc to discard it.");
      getForm(field).dataset.version = getTable()?.dataset.version;
      saveDraft(getForm(field));
    }
    clearError(field);
    const properties = { className: "problem", role: "alert", textContent: lines.join("\n") };
    field.after(Object.assign(document.createElement("p"), properties));
  }
}

/**
 * Save the modified ones of `fields` as one edit. Resolve to true if it was applied or proposed.
 * @param {HTMLTextAreaElement[]} fields
 * @param {{ acceptsDrafts?: boolean, ratifies?: boolean, isImplicit?: boolean }} options An implicit save is
 *   skipped for a field with an error, so that it never overwrites the other side of a conflict.
 */
export function saveFields(fields, { acceptsDrafts = false, ratifies = false, isImplicit = false } = {}) {
  // A draft is accepted as it was shown, although an earlier edit may replace its cell meanwhile.
  const entries = fields.map((field) => ({
    field,
    topic: Number(getRow(field).dataset.topic),
    value: field.value,
    isAccepted: acceptsDrafts && "drafted" in field.dataset,
  }));
  return enqueueTask(async () => {
    if (isImplicit && fields.some((field) => queryOne(".problem", getForm(field)))) return false;
    const changes = entries.filter(
      ({ field, value, isAccepted }) =>
        (isAccepted && "drafted" in field.dataset) || value.trim() !== field.defaultValue.trim(),
    );
    const reviews = new Map((ratifies ? entries : changes).map(({ topic }) => [topic, { topic }]));
    if (!reviews.size) return false;
    for (const { field, topic, value } of changes)
      Object.assign(reviews.get(topic) ?? {}, { [field.name]: value });
    const forms = changes.map(({ field }) => getForm(field));
    const versions = [getTable(), ...forms].map((element) => Number(element?.dataset.version ?? Infinity));
    const finishers = forms.map(beginSubmission);
    try {
      const edit = { action: "review", reviews: [...reviews.values()], ratify: ratifies };
      const outcome = await send(edit, Math.min(...versions));
      if (!outcome) return false;
      announceOutcome(outcome);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await showError(fields, error);
      return false;
    }
    for (const { field, value } of changes) markAsSaved(field, value);
    for (const finishSubmission of finishers) finishSubmission();
    await refreshTable();
    return true;
  });
}

/**
 * @param {HTMLTextAreaElement} field
 * @param {string} value The text that was sent.
 */
function markAsSaved(field, value) {
  clearError(field);
  if (may() !== "edit") {
    field.value = field.defaultValue;
    return;
  }
  field.defaultValue = value;
  delete field.dataset.drafted;
  field.dataset.saved = "";
}

/** @param {HTMLTableRowElement[]} rows */
export const approveRows = (rows) =>
  saveFields(rows.flatMap(listFields), { acceptsDrafts: true, ratifies: true });
