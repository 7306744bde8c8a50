// The filter column and the search box. The URL holds what is chosen, and they follow it.
import { all, on, one, onRender } from "../events.js";

const boxes = () => all("#filter-form input[type=checkbox]");
const years = () => all("#filter-form .years input");
const apply = () => htmx.trigger("#filter-form", "filter");
let address = null;
let dragStart = null;

function shadeYears() {
  const [since, until] = years().map((input) => parseInt(input.value, 10));
  for (const bar of all(".years g")) {
    bar.classList.toggle("outside", Number(bar.dataset.until) < since || Number(bar.dataset.since) > until);
  }
}

/** A link on a card may choose a value that the column does not list yet. */
function fetchMissingValues(asked) {
  const column = one("#field-filters[data-source]");
  const isListed = (name, value) => boxes().some((box) => box.name === name && box.value === value);
  if (!column || [...asked].every(([name, value]) => !name.startsWith("f.") || isListed(name, value))) return;
  htmx.ajax("GET", column.dataset.source + location.search, { source: column, target: column, swap: "outerHTML" });
}

/** New controls are set from the URL, and all of them when it changes, unless a later choice is on its way. */
function followAddress() {
  const form = one("#filter-form");
  if (!form || form.matches(".htmx-request")) return;
  const [asked, moved] = [new URLSearchParams(location.search), location.href !== address];
  address = location.href;
  for (const control of [...boxes(), ...years(), one("#search")]) {
    const isTypedIn = control === document.activeElement && control.type !== "checkbox";
    if (isTypedIn || (control.dataset.set && !moved)) continue;
    control.dataset.set = "yes";
    if (control.type === "checkbox") control.checked = asked.getAll(control.name).includes(control.value);
    else control.value = asked.get(control.name) ?? "";
  }
  if (moved) fetchMissingValues(asked);
  for (const option of all("#other-field option")) {
    option.hidden = all("[data-field]").some((facet) => facet.dataset.field === option.value);
    option.selected = !option.value;
  }
  const isFiltered = boxes().some((box) => box.checked) || years().some((input) => input.value);
  one("[data-clear-filters]")?.toggleAttribute("hidden", !isFiltered);
  shadeYears();
}

function dragTo(chart, { clientX }) {
  const [bars, { left, width }] = [all("g", chart), chart.getBoundingClientRect()];
  const at = Math.min(Math.max(Math.floor(((clientX - left) / width) * bars.length), 0), bars.length - 1);
  dragStart ??= at;
  const [since, until] = years();
  since.value = bars[Math.min(at, dragStart)].dataset.since;
  until.value = bars[Math.max(at, dragStart)].dataset.until;
  shadeYears();
}

on("pointerdown", ".years svg", (chart, event) => {
  dragStart = null;
  chart.setPointerCapture(event.pointerId);
  dragTo(chart, event);
});
on("pointermove", ".years svg", (chart, event) => chart.hasPointerCapture(event.pointerId) && dragTo(chart, event));
on("lostpointercapture", ".years svg", apply);

on("change", "#filter-form input:not([type=search])", apply);
on("click", "[data-clear-filters]", () => {
  for (const box of boxes()) box.checked = false;
  for (const input of years()) input.value = "";
  apply();
});

document.addEventListener("htmx:configRequest", ({ detail: { elt, formData } }) => {
  if (!elt.matches("#filter-form, #search-form")) return;
  for (const name of ["q", "since", "until"]) if (!formData.get(name)) formData.delete(name);
  if (elt.id === "filter-form" && new URLSearchParams(location.search).has("scope")) formData.set("scope", "all");
});
document.addEventListener("htmx:afterRequest", () => setTimeout(followAddress));
onRender(followAddress);
