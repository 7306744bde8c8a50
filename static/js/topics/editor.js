// Starts the editor whenever its page arrives, and answers clicks on the tree and news from colleagues.
import { on, one, onRender } from "../events.js";
import { holdKeysUntil } from "../typeahead.js";
import "./commands.js";
import { markDirtyForms } from "./describing.js";
import "./dragging.js";
import { inTurn, report, revert, tell, whenEdited } from "./editing.js";
import { focusField } from "./keyboard.js";
import { above, arrange, begin, isAnyOpen, nextProposed, outline, setOpen } from "./outline.js";
import { pane } from "./pane.js";
import { draw } from "./rows.js";
import { catchUp, fetchOutline, followPane, select, showOwnEdit } from "./selection.js";
import { treeAddress } from "./server.js";

let started = { tree: null, address: null };
let catchingUp = false;

whenEdited(showOwnEdit);

onRender(async () => {
  const tree = one("#tree");
  if (!tree || tree === started.tree) return;
  const again = started.address === treeAddress();
  started = { tree, address: treeAddress() };
  if (!again) begin(treeAddress());
  outline.filter = "";
  markDirtyForms(pane());
  followPane();
  await holdKeysUntil(fetchOutline()).catch(report);
  followPane();
  const wanted = new URLSearchParams(location.search).get("focus");
  if (wanted) focusField(`#${CSS.escape(wanted)}`);
});

// A burst of edits makes one fetch. A failed one is left to the banner of the lost connection.
document.addEventListener("live:changed", () => {
  if (!one("#tree") || catchingUp) return;
  catchingUp = true;
  inTurn(() => (catchingUp = false)).then(() => one("#tree") && catchUp()).catch(() => {});
});

function toggle(row) {
  setOpen([Number(row.dataset.id)], row.ariaExpanded === "false");
  draw();
}

on("click", "#tree [role=treeitem]", (row, event) => {
  if (event.target.matches(".twist") && row.ariaExpanded) toggle(row);
  else select(Number(row.dataset.id), "pushState");
});
on("dblclick", "#tree [aria-expanded] .label", (label) => toggle(label.parentElement));
on("click", "#undo, #redo", (button) => revert(button.id));
on("click", "#fold", () => {
  setOpen(outline.topics.keys(), !isAnyOpen());
  draw();
});
on("click", "[data-next-proposed]", () => {
  const topic = nextProposed();
  one("#tree").focus({ preventScroll: true });
  if (!topic) return tell("No other topic is waiting to be ratified");
  setOpen(above(topic).map((up) => up.id), true);
  select(topic.id);
});
on("input", ".tree-tools #search", (input) => {
  outline.filter = input.value;
  arrange();
  one("#tree").scrollTop = 0;
  draw();
});
