// The current row, which the keys act on, and keeping one's place when the page is fetched again.
import { all, on, one, onRender } from "../events.js";

export const rows = () => all(".arrival:not([hidden])");
export const current = () => one(".arrival.current");
const address = () => location.pathname + location.search;
let left = null;

function makeCurrent(row) {
  if (!row || row === current() || !one("#triage .bulk")) return;
  for (const keyed of all(".arrival [data-key]")) delete keyed.dataset.key;
  current()?.classList.remove("current");
  row.classList.add("current");
  for (const keyed of all("[data-row-key]", row)) keyed.dataset.key = keyed.dataset.rowKey;
  Object.assign(one("#triage [name=current]"), { value: row.dataset.number, disabled: false });
}

export function goTo(row) {
  makeCurrent(row);
  row?.focus({ preventScroll: true });
  row?.scrollIntoView({ block: "nearest" });
}

export function inView(row) {
  const { top, bottom } = row.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}

/** Once this page is shown again, go on from the current row or the first after it that still waits. */
export function keepPlace() {
  const rest = rows().slice(rows().indexOf(current()));
  left = { address: address(), numbers: rest.map((row) => row.dataset.number) };
}

on("click", "[data-step-by]", (button) => goTo(rows()[rows().indexOf(current()) + Number(button.dataset.stepBy)]));
on("focusin", ".arrival", makeCurrent);
on("click", ".arrival a, #triage [name=all], #last-decision button", keepPlace);
// A worker's end fetches the page again, too.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  if (detail.target === document.body && document.activeElement.closest(".arrival")) keepPlace();
});

onRender(() => {
  if (!one("#triage .bulk") || current()) return;
  const kept = left?.address === address() && left.numbers;
  left = null;
  if (kept) goTo(rows().find((row) => kept.includes(row.dataset.number)) ?? rows()[0]);
  else makeCurrent(rows()[0]);
});
