// Ticking cards, and what the gather button and the join preview say about them.
import { all, on, one, onRender } from "./events.js";
import "./steering.js";
import { remember } from "./workbench/undo.js";

const boxes = () => all(".card input[name=clusters]");
const subgroupBoxes = (root) => all(".subgroups input", root);
const tickedBoxes = () => [...boxes(), ...subgroupBoxes()].filter((box) => box.checked);
// A ticked card includes its subgroups.
const listTickedGroups = () => tickedBoxes().filter((box) => box.name === "clusters" || !one("h2 :checked", box.closest(".card")));
let step = null;
let selections = []; // The ticked values after each change, to undo it and to restore a step that is drawn again.

function describeTicks() {
  const button = one("#gather-button");
  if (!button) return;
  const ticked = listTickedGroups();
  const hits = one("#hits");
  const getHitCount = ({ name, value }) =>
    name === "clusters" ? hits.dataset.counts.split(" ")[value] : new URLSearchParams(hits.dataset.subgroupCounts).get(value);
  const getCount = (box) => Number(hits ? getHitCount(box) : box.dataset.size);
  const count = ticked.reduce((sum, box) => sum + getCount(box), 0);
  const formatCount = (value) => value.toLocaleString("en") + (hits ? ` result${value === 1 ? "" : "s"}` : "");
  const documents = formatCount(count);
  button.disabled = !ticked.length;
  const conditions = {
    none: !ticked.length,
    any: ticked.length > 0,
    two: ticked.length === 2,
    several: ticked.length > 1,
    "one-card": ticked.length === 1 && ticked[0].name === "clusters",
  };
  for (const each of all("[data-needs-ticks]")) each.hidden = !conditions[each.dataset.needsTicks];
  if (hits && !count) button.disabled = true;
  one("[data-aside-text]")?.replaceChildren(hits && ticked.length ? ` (leaves ${formatCount(hits.dataset.total - count)})` : "");
  one("[data-gather-text]").textContent = ticked.length
    ? `Gather ${ticked.length} group${ticked.length > 1 ? "s" : ""} (${documents}) and scatter`
    : "Tick groups to gather them";
}

function showTicks() {
  for (const box of [...boxes(), ...subgroupBoxes()]) box.checked = selections.at(-1)?.includes(box.value) ?? false;
  for (const box of boxes()) {
    box.indeterminate = !box.checked && subgroupBoxes(box.closest(".card")).some((part) => part.checked);
  }
  describeTicks();
}

function describeGroupCount() {
  const select = one(".actions [name=groups]");
  if (select) one("#regroup-button").hidden = select.selectedOptions[0].defaultSelected;
}

function markJoins() {
  for (const card of all(".card")) delete card.dataset.join;
  all("[data-joined]").forEach((group, position) => {
    for (const index of group.dataset.joined.trim().split(" ")) {
      one(`.card[data-cluster="${index}"]`).dataset.join = String.fromCharCode(65 + (position % 26));
    }
  });
}

export function toggleCard(position) {
  boxes()[position]?.focus();
  boxes()[position]?.click();
}

function undoTick() {
  selections.pop();
  showTicks();
}

function showHits() {
  const counts = one("#hits");
  if (counts?.dataset.shown) return;
  for (const old of all(".card .hits")) old.remove();
  if (!counts) return;
  counts.dataset.shown = "yes";
  [...counts.content.children].forEach((count, index) => {
    one(`.card[data-cluster="${index}"]`)?.append(count);
    htmx.process(count);
  });
  for (const count of [...one("#subgroup-hits").content.children]) {
    one(`[data-subgroup="${count.dataset.for}"] > .count`)?.before(count);
    htmx.process(count);
  }
}

on("change", ".card input[name=clusters], .subgroups input", (box) => {
  const card = box.closest(".card");
  const parts = subgroupBoxes(card);
  if (box.name === "clusters") for (const part of parts) part.checked = box.checked;
  else one("input[name=clusters]", card).checked = parts.every((part) => part.checked);
  selections.push(tickedBoxes().map(({ value }) => value));
  remember(undoTick);
  showTicks();
});

on("htmx:configRequest", "#compare-ticked", (link, { detail }) => {
  const [of, other] = listTickedGroups().map(({ value }) => `cluster=${value.replace(".", "&subgroup=")}`);
  detail.path = `${link.pathname}?${new URLSearchParams({ of, other })}`;
});
on("change", ".actions [name=groups]", describeGroupCount);

on("click", ".card", (card, event) => {
  if (event.target.closest("a, button, label, input, summary, .subgroups") || getSelection().type === "Range") return;
  toggleCard(boxes().indexOf(one("input[name=clusters]", card)));
});

onRender(() => {
  const shown = one("[data-step]")?.dataset.step;
  if (shown !== step) [step, selections] = [shown, []];
  showTicks();
  describeGroupCount();
  markJoins();
  showHits();
});
