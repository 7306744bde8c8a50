// The dialog that edits a step. It stands outside the diagram, which colleagues' changes replace.
import { discardDraft } from "../drafts/index.js";
import { on, one } from "../events.js";

let opener;

function close() {
  one("#step-editor").close();
  document.getElementById(opener)?.focus();
}

on("htmx:afterSwap", "#step-editor", (dialog, { detail }) => {
  if (dialog.open) return;
  opener = detail.requestConfig.elt.id;
  dialog.showModal();
});
on("trail:edited", "#step-editor", close);
on("click", "[data-closes-editor]", (button) => {
  discardDraft(button.form);
  close();
});

document.addEventListener(
  "toggle",
  ({ target }) => {
    if (target.id === "trail-menu" && target.open) one("[aria-current]", target)?.scrollIntoView({ block: "nearest" });
  },
  { capture: true },
);
