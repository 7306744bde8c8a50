import { all, on, one, onRender } from "../events.js";
import "./repeats.js";

on("click", "[data-copies]", async (button) => {
  const field = button.previousElementSibling;
  field.select();
  // Browsers offer the clipboard only over HTTPS and on this machine.
  await (navigator.clipboard?.writeText(field.value) ?? document.execCommand("copy"));
  button.textContent = "Copied";
});

onRender(async () => {
  const style = { day: "numeric", month: "short", hour: "numeric", minute: "2-digit" };
  for (const time of all("time[data-local]")) time.textContent = new Date(time.dateTime).toLocaleString([], style);
  // These listen to the stream, so they must be there before it opens.
  if (one(".session-bar")) await Promise.all([import("./room.js"), import("./marks.js"), import("./steps.js"), import("./drawer.js")]);
  if (one("[data-live]")) import("./live.js");
});
