// @ts-check
// Keeps the review table equal to the server's, without replacing a cell in which text is unsaved.
import { isModified } from "../../drafts/fields.js";
import { restoreDrafts } from "../../drafts/index.js";
import { renderBulkCommands } from "../bulk.js";
import { load } from "../outline.js";
import { ask, treeAddress } from "../server.js";
import { queryAll, queryOne } from "./queries.js";

/** @type {WeakMap<Element, string>} The server's HTML of each cell, before scripts changed it. */
const renderedHtml = new WeakMap();

/** @returns {HTMLTableElement | null} */
export const getTable = () => queryOne("#review-table");

/** @param {Element} element */
export const getRow = (element) => /** @type {HTMLTableRowElement} */ (element.closest("tr"));

/**
 * @param {Element} container
 * @returns {HTMLTextAreaElement[]}
 */
export const listFields = (container) => queryAll("textarea", container);

/** @param {HTMLTextAreaElement} field */
export const getForm = (field) => /** @type {HTMLFormElement} */ (field.form);

/** @returns {HTMLInputElement[]} */
export const listCheckboxes = () => queryAll("#review-table tbody [type=checkbox]");

export const listSelectedRows = () =>
  listCheckboxes()
    .filter((checkbox) => checkbox.checked)
    .map(getRow);

export function renderSelection() {
  const count = listSelectedRows().length;
  renderBulkCommands(count);
  const isComplete = count > 0 && count === listCheckboxes().length;
  Object.assign(queryOne("#select-all-topics") ?? {}, {
    checked: isComplete,
    indeterminate: count > 0 && !isComplete,
  });
}

/**
 * Record the HTML of the cells of `table`, and give its forms the version that they show.
 * @param {HTMLTableElement} table
 */
export function initializeTable(table) {
  for (const cell of queryAll("td", table)) renderedHtml.set(cell, cell.outerHTML);
  for (const form of queryAll("form", table)) form.dataset.version ??= table.dataset.version;
}

/**
 * @param {HTMLTableCellElement} cell
 * @param {HTMLTableCellElement} freshCell
 */
function updateCell(cell, freshCell) {
  const [[field], [freshField]] = [listFields(cell), listFields(freshCell)];
  const hasSameValue = field && field.defaultValue === freshField.defaultValue;
  // A field whose value changed on the server retains its version, so that saving it reports the conflict.
  if (hasSameValue) getForm(field).dataset.version = getForm(freshField).dataset.version;
  const isCurrent = renderedHtml.get(cell) === renderedHtml.get(freshCell) && !queryOne("[data-saved]", cell);
  if (isCurrent || (field && isModified(field))) return;
  const checkbox = queryOne("[type=checkbox]", freshCell);
  if (checkbox) checkbox.checked = Boolean(queryOne(":checked", cell));
  const [hadFocus, fieldHadFocus] = [cell.contains(document.activeElement), field === document.activeElement];
  cell.replaceWith(freshCell);
  htmx.process(freshCell);
  if (hadFocus) queryOne("textarea, input, button, a", freshCell)?.focus({ preventScroll: true });
  if (fieldHadFocus && hasSameValue) freshField.setSelectionRange(field.selectionStart, field.selectionEnd);
}

/**
 * @param {HTMLTableSectionElement} body
 * @param {HTMLTableRowElement[]} freshRows
 */
function updateRows(body, freshRows) {
  const freshIds = new Set(freshRows.map((row) => row.id));
  const focusedRow = document.activeElement?.closest("tr");
  const focusedIndex = focusedRow?.parentElement === body ? focusedRow.sectionRowIndex : -1;
  for (const row of [...body.rows]) if (!freshIds.has(row.id)) row.remove();
  for (const [index, freshRow] of freshRows.entries()) {
    const row = /** @type {HTMLTableRowElement} */ (document.getElementById(freshRow.id) ?? freshRow);
    if (row !== body.rows[index]) body.insertBefore(row, body.rows[index] ?? null);
    if (row === freshRow) htmx.process(row);
    else for (const [column, cell] of [...freshRow.cells].entries()) updateCell(row.cells[column], cell);
  }
  if (focusedIndex >= 0 && !body.contains(document.activeElement)) {
    const row = focusedRow?.isConnected
      ? focusedRow
      : body.rows[Math.min(focusedIndex, body.rows.length - 1)];
    if (row) queryOne("[type=checkbox], a", row).focus({ preventScroll: true });
  }
}

/** Load the outline that the dialogs list, show the latest operation, and return the tree's version. */
export async function refreshOutline() {
  const table = getTable();
  if (!table) return 0;
  const news = await (await ask(`${treeAddress()}/outline`)).json();
  if (!table.isConnected) return 0;
  load(news);
  queryOne("#tree-news").textContent = news.latest;
  queryOne("#open-proposals").textContent = news.proposals || "";
  for (const button of queryAll("[data-reverts]")) {
    const summary = news[button.dataset.reverts];
    button.disabled = !summary;
    button.title = summary ? `${button.ariaLabel}: ${summary}` : `Nothing to ${button.dataset.reverts}`;
  }
  return Number(news.version);
}

/** Fetch the page again and update its rows. Return the server's value of each field by id. */
export async function refreshTable() {
  const table = getTable();
  if (!table) return new Map();
  const [response] = await Promise.all([ask(location.href), refreshOutline()]);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  const freshTable = queryOne("#review-table", page);
  const values = new Map(listFields(freshTable).map((field) => [field.id, field.defaultValue]));
  if (!table.isConnected) return values;
  initializeTable(freshTable);
  updateRows(table.tBodies[0], [...freshTable.tBodies[0].rows]);
  table.dataset.version = freshTable.dataset.version;
  for (const element of queryAll("[data-refreshed]", page)) {
    const current = queryOne(`#${element.id}`);
    if (current.textContent === element.textContent) continue;
    current.replaceWith(element);
    htmx.process(element);
  }
  restoreDrafts();
  renderSelection();
  return values;
}
