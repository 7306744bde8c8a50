// What Ctrl+Z takes back: this person's actions at this step, latest first.
import { one, onRender } from "../events.js";

let step = null;
let actions = [];

export const remember = (undo, id) => actions.push({ undo, id });
export const forget = (id) => (actions = actions.filter((action) => action.id !== id));

/** Whether there was something to undo. */
export function undoLast() {
  const action = actions.pop();
  action?.undo();
  return Boolean(action);
}

onRender(() => {
  const shown = one("[data-mark]")?.dataset.mark;
  if (shown !== step) [step, actions] = [shown, []];
});
