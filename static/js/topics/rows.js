// Drawing the tree. Only the rows in view exist, so its size does not matter.
import { one } from "../events.js";
import { renderBulkCommands } from "./bulk.js";
import { hasDraft } from "./describing.js";
import { isAnyOpen, outline, siblingsOf } from "./outline.js";
import { may } from "./server.js";

const ROW_REMS = 1.9;
const SPARE_ROWS = 12;

const rowHeight = () => ROW_REMS * parseFloat(getComputedStyle(document.documentElement).fontSize);
export const placeOfSelected = () => outline.rows.findIndex((row) => row.topic.id === outline.selected);
export const rowsInView = () => Math.floor(one("#tree").clientHeight / rowHeight());

function newRow(id) {
  const element = Object.assign(document.createElement("div"), { id: `row-${id}`, role: "treeitem" });
  element.dataset.id = id;
  element.draggable = id > 0 && Boolean(may());
  for (const className of ["twist", "label", "count", "mark"]) {
    element.append(Object.assign(document.createElement("span"), { className, dir: "auto" }));
  }
  return element;
}

function paint(element, { topic, open, context }, at) {
  const real = topic.id > 0;
  const [, label, count] = element.children;
  const text = topic.notation ? `${topic.notation} ${topic.label}` : topic.label;
  if (label.textContent !== text) label.textContent = label.title = text;
  count.textContent = topic.size.toLocaleString("en");
  element.style.setProperty("--at", at);
  element.style.setProperty("--level", Math.max(0, topic.level - 1));
  element.ariaLevel = Math.max(1, topic.level);
  element.ariaSelected = outline.checked.size ? outline.checked.has(topic.id) : topic.id === outline.selected;
  element.ariaExpanded = real && topic.children.length ? open : null;
  element.ariaPosInSet = real ? topic.place : null;
  element.ariaSetSize = real ? siblingsOf(topic).length : null;
  const classes = { current: topic.id === outline.selected, fixed: !real, ratified: topic.ratified, context, unsaved: hasDraft(topic.id) };
  element.className = Object.keys(classes).filter((name) => classes[name]).join(" ");
}

export function draw() {
  const tree = one("#tree");
  if (!tree) return;
  tree.style.setProperty("--rows", outline.rows.length);
  const first = Math.floor(tree.scrollTop / rowHeight()) - SPARE_ROWS;
  const last = first + rowsInView() + 2 * SPARE_ROWS;
  const wanted = outline.rows
    .map((row, at) => [row, at])
    .filter(([row, at]) => (at >= first && at <= last) || row.topic.id === outline.selected);
  const ids = new Set(wanted.map(([row]) => String(row.topic.id)));
  // A row that is being dragged must stay, or the browser forgets the drag.
  for (const element of [...tree.children]) if (!ids.has(element.dataset.id) && !("dragged" in element.dataset)) element.remove();
  let previous = null;
  for (const [row, at] of wanted) {
    const element = document.getElementById(`row-${row.topic.id}`) ?? newRow(row.topic.id);
    if (element !== (previous ? previous.nextSibling : tree.firstChild) && !("dragged" in element.dataset)) {
      tree.insertBefore(element, previous ? previous.nextSibling : tree.firstChild);
    }
    paint(element, row, at);
    previous = element;
  }
  renderBulkCommands(outline.checked.size);
  one("#fold").textContent = isAnyOpen() ? "Close all" : "Open all";
  if (ids.has(String(outline.selected))) tree.setAttribute("aria-activedescendant", `row-${outline.selected}`);
  else tree.removeAttribute("aria-activedescendant");
}

export function scrollToSelected() {
  const [tree, at] = [one("#tree"), placeOfSelected()];
  if (!tree) return;
  tree.style.setProperty("--rows", outline.rows.length);
  if (at >= 0) {
    const [top, bottom] = [(at - 1) * rowHeight(), (at + 2) * rowHeight() - tree.clientHeight];
    const nearest = Math.min(top, Math.max(bottom, tree.scrollTop));
    tree.scrollTop = Math.abs(nearest - tree.scrollTop) > 3 * rowHeight() ? (top + bottom) / 2 : nearest;
  }
  draw();
}

document.addEventListener("scroll", (event) => event.target.id === "tree" && draw(), true);
window.addEventListener("resize", draw);
