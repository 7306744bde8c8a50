import { one, onRender } from "../events.js";
import { holdKeysUntil } from "../typeahead.js";

onRender(() => {
  if (one("[data-undo]")) holdKeysUntil(import("./triage.js"));
});

document.addEventListener("live:changed", async () => {
  if (one("[data-news]")) (await import("./news.js")).catchUpSoon();
});
