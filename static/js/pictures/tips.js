import { one } from "../events.js";

const GAP = 14;

/** Shows a tip beside a point of the window. */
export function showTip(heading, more, x, y) {
  const tip = one("#picture .tip");
  if (!tip) return;
  [heading, more].forEach((words, at) => (tip.children[at].firstChild.data = words));
  tip.hidden = false;
  const { width, height } = tip.getBoundingClientRect();
  const left = Math.min(x + GAP, document.documentElement.clientWidth - width - 4);
  const top = y + GAP + height < innerHeight ? y + GAP : y - GAP - height;
  tip.style.translate = `${left}px ${top}px`;
}

export function hideTip() {
  one("#picture .tip")?.setAttribute("hidden", "");
}

document.addEventListener("pointermove", ({ target, clientX, clientY, pointerType }) => {
  const about = pointerType !== "touch" && target.closest?.("#picture [data-tip]")?.dataset;
  if (about) showTip(about.tip, about.tipMore, clientX, clientY);
  else if (!target.closest?.(".plot.map")) hideTip();
});
document.addEventListener("keydown", ({ key }) => key === "Escape" && hideTip());
document.addEventListener("scroll", hideTip, { capture: true });
