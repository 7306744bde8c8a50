// @ts-check
// Selecting several topics in the editor's tree, and editing them together.
import { on, one } from "../events.js";
import { promptForBulkEdit, promptForCut } from "./bulk.js";
import { perform } from "./editing.js";
import { outline } from "./outline.js";
import { draw } from "./rows.js";
import { may } from "./server.js";

/** @type {Record<string, string>} The command that each of the editor's keys runs on a selection. */
const COMMANDS_BY_KEY = { r: "ratify", m: "move", g: "merge", delete: "retire" };

/** @returns {Set<number>} */
const getSelectedIds = () => outline.checked;

/** @param {number} id */
function toggleTopic(id) {
  if (!getSelectedIds().delete(id) && id > 0) getSelectedIds().add(id);
  draw();
}

function clearSelection() {
  getSelectedIds().clear();
  draw();
}

/**
 * Select the visible rows from the open topic to `id`.
 * @param {number} id
 */
function selectRange(id) {
  const ids = /** @type {{ topic: { id: number } }[]} */ (outline.rows).map((row) => row.topic.id);
  const indexes = [Math.max(0, ids.indexOf(outline.selected)), ids.indexOf(id)];
  for (const other of ids.slice(Math.min(...indexes), Math.max(...indexes) + 1))
    if (other > 0) getSelectedIds().add(other);
  draw();
}

/** @param {string} command */
async function runBulkCommand(command) {
  const { version } = outline;
  one("#tree").focus({ preventScroll: true });
  const edit = await promptForBulkEdit(command, [...getSelectedIds()]);
  if (!edit) return;
  await perform(edit, version, undefined, edit.action === "group" ? one("#naming form") : null);
  if (outline.version > version || may() !== "edit") clearSelection();
}

on("click", ".tree-side #bulk-commands [data-do]", (/** @type {HTMLElement} */ button) =>
  runBulkCommand(button.dataset.do ?? ""),
);
on("click", ".tree-side [data-clears-topics]", () => {
  clearSelection();
  one("#tree").focus({ preventScroll: true });
});
on("click", ".pane [data-cuts]", async (/** @type {HTMLElement} */ button) => {
  const { version } = outline;
  button.closest("details")?.removeAttribute("open");
  one("#tree").focus({ preventScroll: true });
  const edit = await promptForCut(Number(button.dataset.cuts) || null);
  if (edit) perform(edit, version, undefined, null);
});

// Capturing precedes the handler that opens the clicked topic.
document.addEventListener(
  "click",
  (event) => {
    const target = /** @type {HTMLElement} */ (event.target);
    const row = /** @type {HTMLElement | null} */ (target.closest("#tree [role=treeitem]"));
    if (!row || !may() || target.matches("[aria-expanded] > .twist")) return;
    if (!event.ctrlKey && !event.metaKey && !event.shiftKey) return clearSelection();
    event.stopPropagation();
    const id = Number(row.dataset.id);
    if (event.shiftKey) return selectRange(id);
    if (!getSelectedIds().size && outline.selected !== id) toggleTopic(outline.selected);
    toggleTopic(id);
  },
  true,
);

/**
 * Return the handler of `event` if it concerns the selection, otherwise null.
 * @param {KeyboardEvent} event
 * @returns {(() => void) | null}
 */
export function findSelectionKeyHandler({ key, target, repeat }) {
  if (target !== one("#tree") || !may() || repeat) return null;
  if (key === " ") return () => toggleTopic(outline.selected);
  if (!getSelectedIds().size) return null;
  if (key === "Escape") return clearSelection;
  const command = COMMANDS_BY_KEY[key.toLowerCase()];
  const isEnabled = key.length > 1 || one("[data-letter-keys]").checked;
  return command && isEnabled ? () => runBulkCommand(command) : null;
}
