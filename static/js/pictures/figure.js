// Keeps the picture on the page drawn to fit, and in step with the ticks.
import { all, on, one, onRender } from "../events.js";
import { withParameter } from "./address.js";
import { mapIn } from "./map.js";
import { showPicks } from "./picking.js";
import { positionAxis } from "./rows.js";
import { save } from "./saving.js";
import * as timeline from "./timeline.js";
import "./tips.js";
import * as tree from "./tree.js";
import * as treemap from "./treemap.js";

const SAVED_SIZE = [1280, 720];
const DRAWINGS = { timeline, tree, treemap };

let shown = null;
const sizes = new ResizeObserver(() => requestAnimationFrame(redraw));

function drawingIn(plot, content, { draw }) {
  return {
    redraw: () => plot.replaceChildren(draw(content, plot.clientWidth, plot.clientHeight)),
    snapshot: () => ({ drawing: draw(content, ...SAVED_SIZE) }),
  };
}

function redraw() {
  if (!shown?.plot.clientWidth) return;
  shown.redraw();
  positionAxis(shown.plot);
  for (const button of all("[data-scale]")) button.setAttribute("aria-pressed", button.dataset.scale === timeline.scaleAsked());
  showPicks(shown.figure);
}

function refresh() {
  if (!shown) return;
  showPicks(shown.figure);
  shown.refresh?.();
}

onRender(() => {
  const figure = one("[data-picture]");
  if (figure === shown?.figure) return refresh();
  sizes.disconnect();
  shown = null;
  if (!figure) return;
  const [plot, content, kind] = [one(".plot", figure), JSON.parse(figure.dataset.content), figure.dataset.picture];
  shown = { figure, plot, content, ...(kind === "map" ? mapIn(plot, content) : drawingIn(plot, content, DRAWINGS[kind])) };
  sizes.observe(plot);
});

document.addEventListener("scroll", ({ target }) => target === shown?.plot && positionAxis(target), true);
on("change", ".card input[name=clusters]", refresh);
// Undoing a tick fires no event.
document.addEventListener("keydown", ({ ctrlKey, metaKey }) => (ctrlKey || metaKey) && requestAnimationFrame(refresh));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", redraw);

on("click", "[data-scale]", (button) => {
  history.replaceState(history.state, "", withParameter("scale", button.dataset.scale));
  redraw();
});

on("click", "[data-as-table]", (button) => {
  const asTable = !shown.plot.hidden;
  [shown.plot.hidden, one(".as-table").hidden] = [asTable, !asTable];
  button.setAttribute("aria-pressed", asTable);
});

on("click", "[data-save-picture]", () => {
  const { drawing, raster } = shown.snapshot() ?? {};
  if (drawing) save(shown.figure, drawing, shown.content.clusters, raster);
});
