// An element with data-key is clicked, or focused if it takes text, when its key is pressed.
import { toggleCard } from "./cards.js";
import { closeMenus } from "./controls.js";
import { on, one, onRender } from "./events.js";
import { expectText } from "./typeahead.js";
import { undoLast } from "./workbench/undo.js";

const TYPING = "textarea, select, input:not([type=checkbox], [type=radio], [type=range])";
const TEXT_KEYS = "tnfhw"; // Each opens a text field, on a page that has it.
const LETTERS_OFF = "single-character-keys-off";

function press(key) {
  const element = one(`[data-key="${CSS.escape(key)}"]:not([data-needs-ticks][hidden], [data-needs-ticks][hidden] > summary)`);
  if (element?.matches(TYPING)) element.focus();
  else element?.click();
  if (!element && TEXT_KEYS.includes(key)) expectText();
  return Boolean(element);
}

function read(key) {
  if (press(key) || key === "k" || one("#panel .article")) return true;
  const card = document.activeElement.closest(".card") ?? one(".card:has(:checked)") ?? one(".card");
  card?.querySelector(".titles a")?.click();
  return true;
}

function escape(target) {
  const [menu] = closeMenus();
  if (menu) one("summary", menu).focus();
  else if (target.matches(TYPING)) one("main").focus();
  else press("Escape");
  return true;
}

/** Whether the key was ours. */
function handle({ key, target, ctrlKey, metaKey, altKey, shiftKey, repeat }) {
  if (one("dialog[open], :popover-open") || altKey) return false;
  if (key === "Escape") return escape(target);
  if (target.matches(TYPING)) return false;
  if (ctrlKey || metaKey) return key === "z" && !shiftKey && (undoLast() || press("Backspace"));
  if (key === "Enter") return !target.closest("a, button, summary, #panel form, #panel input, #filters, .menu") && press(key);
  if (key === "Backspace") return repeat || press(key);
  if (key.length > 1 || localStorage.getItem(LETTERS_OFF)) return false;
  if (key === "/") {
    one("#search")?.select();
    one("#search")?.focus();
    return Boolean(one("#search"));
  }
  if ("jk".includes(key.toLowerCase())) return read(key.toLowerCase());
  if (!/[1-9]/.test(key)) return press(key);
  if (one(".menu[open] [data-digit]")) one(`.menu[open] [data-digit="${key}"]`)?.click();
  else toggleCard(key - 1);
  return true;
}

document.addEventListener("keydown", (event) => {
  if (!event.isComposing && handle(event)) event.preventDefault();
});

on("change", "[data-letter-keys]", (box) => localStorage.setItem(LETTERS_OFF, box.checked ? "" : "yes"));
onRender(() => {
  const box = one("[data-letter-keys]");
  if (box) box.checked = !localStorage.getItem(LETTERS_OFF);
});
