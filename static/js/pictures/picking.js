// The cards' checkboxes hold the selection. Pictures only click them and show their state.
import { all, on, one } from "../events.js";

const boxOf = (index) => one(`.card input[name=clusters][value="${index}"]`);
const boxesOf = (shape) => shape.dataset.picks.split(" ").map(boxOf).filter(Boolean);

export const ticked = () => all(".card input[name=clusters]:checked").map((box) => Number(box.value));

export function showPicks(root) {
  root.classList.toggle("has-picks", ticked().length > 0);
  for (const shape of all("[data-picks]", root)) {
    const checked = boxesOf(shape).map((box) => box.checked);
    shape.classList.toggle("picked", checked.length > 0 && checked.every(Boolean));
  }
}

on("click", "[data-picks]", (shape) => {
  const boxes = boxesOf(shape);
  // Someone who may only look has no boxes.
  if (!boxes.length) return one(`.card[data-cluster="${shape.dataset.picks}"] .size a`)?.click();
  const wanted = !boxes.every((box) => box.checked);
  for (const box of boxes) if (box.checked !== wanted) box.click();
});
