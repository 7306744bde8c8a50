// Menus, dialogs and sliders.
import { all, on, one } from "./events.js";

export function closeMenus(except) {
  const open = all(".menu[open]").filter((menu) => !menu.contains(except));
  for (const menu of open) menu.open = false;
  return open;
}

document.addEventListener("click", (event) => closeMenus(event.target));
on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());
on("click", "[data-expands]", (button) => (button.ariaExpanded = button.ariaExpanded !== "true"));
// What has been chosen from the opened bar would otherwise appear behind it.
on("htmx:afterSwap", "#panel", () => one("[data-expands]")?.setAttribute("aria-expanded", false));
on("click", "[data-shows]", (button) => {
  const section = one(button.dataset.shows);
  if (!section) return;
  section.tabIndex = -1;
  section.focus({ preventScroll: true });
  section.scrollIntoView();
});
on("change", "[data-submit-on-change]", (form) => form.requestSubmit());

on("input", "input[type=range]", (slider) => {
  const limited = document.getElementById(slider.dataset.limits);
  if (limited) limited.max = slider.value;
  for (const each of [slider, limited].filter(Boolean)) one(`output[for="${each.id}"]`).value = each.value;
});
