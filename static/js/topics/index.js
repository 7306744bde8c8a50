import { on, one, onRender } from "../events.js";
import { holdKeysUntil } from "../typeahead.js";

let hasEditor = false;
const loadEditor = () => import("./editor.js").then(() => (hasEditor = true));

onRender(() => {
  if (one("[data-tree]")) import("./editing.js");
  if (one("#review-table")) holdKeysUntil(import("./review/index.js"));
  if (one(".tree-editor") && !hasEditor) holdKeysUntil(loadEditor());
});

// Left to the browser, a name that is entered before the editor has arrived would be lost.
on("submit", ".tree-editor .description", (form, event) => {
  if (hasEditor) return;
  event.preventDefault();
  loadEditor().then(() => form.requestSubmit());
});
