// @ts-check
// The menu of a card's term, the keyboard in command menus, and dragging listed documents onto a card.
import { closeMenus } from "./controls.js";
import { on } from "./events.js";

const MENU_MARGIN_PIXELS = 8;
const DRAG_TYPE = "application/x-scattergather-documents";

/**
 * Open the term menu at `term`, a button with `data-term` and a title that gives its share.
 * @param {HTMLElement} term
 */
function openTermMenu(term) {
  const menu = /** @type {HTMLElement} */ (document.getElementById("term-menu"));
  const text = term.dataset.term ?? "";
  menu.querySelector("[data-term-text]")?.replaceChildren(text);
  menu.querySelector("[data-term-share]")?.replaceChildren(term.title);
  for (const button of menu.querySelectorAll("button")) button.value = text;
  menu.showPopover();
  const { left, top, bottom } = term.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight + MENU_MARGIN_PIXELS < innerHeight;
  menu.style.left = `${Math.max(Math.min(left, innerWidth - menu.offsetWidth - MENU_MARGIN_PIXELS), 0)}px`;
  menu.style.top = `${fitsBelow ? bottom : top - menu.offsetHeight}px`;
  menu.querySelector("button")?.focus({ preventScroll: true });
}

/**
 * Return the button of the Move menu that targets `card`, or null if documents cannot move there.
 * @param {HTMLElement} card
 * @returns {HTMLButtonElement | null}
 */
const findMoveButton = (card) => document.querySelector(`#move-to-group [value="${card.dataset.cluster}"]`);

function clearDropTarget() {
  document.querySelector(".drop-target")?.classList.remove("drop-target");
}

on("click", "[data-term]", openTermMenu);
on("click", ".menu > .command-list > a", () => closeMenus(null));

// A shortcut clicks the summary without focusing it, which would leave the menu out of reach of Tab.
on("click", ".menu:has(> .command-list) > summary", (/** @type {HTMLElement} */ summary) => summary.focus());

on("keydown", "#headings", (/** @type {HTMLTextAreaElement} */ field, /** @type {KeyboardEvent} */ event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form?.requestSubmit();
});

on("dragstart", "#panel .results > li", (/** @type {HTMLElement} */ row, /** @type {DragEvent} */ event) => {
  event.dataTransfer?.setData(DRAG_TYPE, row.dataset.number ?? "");
});
on("dragover", ".card", (/** @type {HTMLElement} */ card, /** @type {DragEvent} */ event) => {
  if (!event.dataTransfer?.types.includes(DRAG_TYPE) || !findMoveButton(card)) return;
  event.preventDefault();
  card.classList.add("drop-target");
});
on("dragleave", ".card", clearDropTarget);
on("drop", ".card", (/** @type {HTMLElement} */ card, /** @type {DragEvent} */ event) => {
  event.preventDefault();
  clearDropTarget();
  // The dragged row joins the ticked ones. Without a tick, the menu would move the whole list.
  const number = Number(event.dataTransfer?.getData(DRAG_TYPE));
  const checkbox = document.querySelector(`#panel .results [name=number][value="${number}"]`);
  if (!(checkbox instanceof HTMLInputElement)) return;
  if (!checkbox.checked) checkbox.click();
  findMoveButton(card)?.click();
});
