// @ts-check
// The ticked rows of a document list. They are stored for each list in this tab, so they outlast its pages,
// the reader and a reload. Ticked rows of other pages are kept in the list as hidden fields.
import { onRender } from "./events.js";

/** @typedef {Record<string, [string, string][]>} StoredSelection The form fields of each ticked row, by number. */

const CHECKBOX = "input[type=checkbox][name=number]";
const VISIBLE_CHECKBOXES = `.results > li:not([hidden]) ${CHECKBOX}`;

/** @type {HTMLInputElement | null} Where a range that is ticked with Shift begins. */
let rangeAnchor = null;
/** @type {HTMLElement | null} */
let restoredList = null;

const getList = () => /** @type {HTMLElement | null} */ (document.querySelector("[data-selection-key]"));

/**
 * @param {ParentNode} root
 * @param {string} selector
 */
const findInputs = (root, selector) =>
  /** @type {HTMLInputElement[]} */ ([...root.querySelectorAll(selector)]);

/** Return the storage key of the displayed list, or null if the page has none. */
export function getSelectionKey() {
  const list = getList();
  return list && `selection:${document.querySelector("main")?.dataset.user}:${list.dataset.selectionKey}`;
}

/** @returns {StoredSelection} */
const loadSelection = () => JSON.parse(sessionStorage.getItem(getSelectionKey() ?? "") ?? "{}");

/** Return the numbers of the displayed list's ticked documents, on all its pages. */
export const getSelectedNumbers = () => Object.keys(loadSelection()).map(Number);

/**
 * Untick rows of the list with the storage key `key`: those in `numbers`, or all of them.
 * @param {string | null} key
 * @param {number[]} [numbers]
 */
export function clearSelection(key, numbers) {
  if (!key) return;
  const entries = Object.entries(JSON.parse(sessionStorage.getItem(key) ?? "{}"));
  const remaining = numbers ? entries.filter(([number]) => !numbers.includes(Number(number))) : [];
  sessionStorage.setItem(key, JSON.stringify(Object.fromEntries(remaining)));
  renderSelection();
}

/**
 * @param {HTMLInputElement[]} checkboxes
 * @param {boolean} isSelected
 */
function setSelected(checkboxes, isSelected) {
  const selection = loadSelection();
  for (const checkbox of checkboxes) {
    const fields = [checkbox, ...findInputs(checkbox.closest("li") ?? checkbox, "[data-selection-field]")];
    if (isSelected) selection[checkbox.value] = fields.map(({ name, value }) => [name, value]);
    else delete selection[checkbox.value];
  }
  sessionStorage.setItem(getSelectionKey() ?? "", JSON.stringify(selection));
  renderSelection();
}

/**
 * Make the Tag and Export menus name the selection and act on it.
 * @param {string[]} numbers
 */
function updateMenus(numbers) {
  const description = `${numbers.length.toLocaleString("en")} selected document${numbers.length > 1 ? "s" : ""}`;
  for (const label of document.querySelectorAll("[data-selection]")) {
    label.textContent = numbers.length ? description : label.getAttribute("data-selection");
  }
  for (const link of document.querySelectorAll("[data-exports-selection] a")) {
    const url = new URL(link.getAttribute("href") ?? "", location.href);
    url.searchParams.delete("number");
    for (const number of numbers) url.searchParams.append("number", number);
    link.setAttribute("href", url.href);
  }
}

function renderSelection() {
  const list = getList();
  if (!list) return;
  const selection = loadSelection();
  const numbers = Object.keys(selection);
  for (const checkbox of findInputs(list, CHECKBOX)) checkbox.checked = checkbox.value in selection;
  const checkboxes = findInputs(list, VISIBLE_CHECKBOXES);
  const offpageNumbers = numbers.filter((number) => !checkboxes.some(({ value }) => value === number));
  const offpageFields = offpageNumbers
    .flatMap((number) => selection[number] ?? [])
    .map(([name, value]) => Object.assign(document.createElement("input"), { type: "hidden", name, value }));
  list.querySelector("[data-offpage-fields]")?.replaceChildren(...offpageFields);
  list.toggleAttribute("data-has-selection", numbers.length > 0);

  const isPageSelected = checkboxes.length > 0 && checkboxes.every(({ checked }) => checked);
  for (const checkbox of findInputs(list, "#tick-page")) checkbox.checked = isPageSelected;
  const [wholeList] = findInputs(list, "#tick-every");
  if (wholeList) wholeList.checked &&= isPageSelected;
  const count = wholeList?.checked ? Number(wholeList.dataset.count) : numbers.length;
  const suffix =
    offpageNumbers.length && !wholeList?.checked ? `, ${offpageNumbers.length} not on this page` : "";
  list
    .querySelector("#ticked")
    ?.replaceChildren(`${count ? count.toLocaleString("en") : "None"} ticked${suffix}`);
  updateMenus(numbers);
}

document.addEventListener("click", ({ target, shiftKey }) => {
  const list = getList();
  if (!list || !(target instanceof Element)) return;
  if (target.matches("[data-clear-selection]")) clearSelection(getSelectionKey());
  if (!(target instanceof HTMLInputElement) || !list.contains(target)) return;
  const checkboxes = findInputs(list, VISIBLE_CHECKBOXES);
  if (target.matches("#tick-page, #tick-every")) setSelected(checkboxes, target.checked);
  if (!checkboxes.includes(target)) return;
  const index = checkboxes.indexOf(target);
  const anchorIndex = shiftKey && rangeAnchor?.isConnected ? checkboxes.indexOf(rangeAnchor) : -1;
  const start = anchorIndex < 0 ? index : anchorIndex;
  rangeAnchor = target;
  setSelected(checkboxes.slice(Math.min(start, index), Math.max(start, index) + 1), target.checked);
});

/** Show the stored ticks in a list that has just been rendered. */
export function restoreSelection() {
  if (getList() === restoredList) return;
  restoredList = getList();
  renderSelection();
}

onRender(restoreSelection);
