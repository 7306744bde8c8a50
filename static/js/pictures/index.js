import { one, onRender } from "../events.js";
import "./address.js";
import "./trail.js";

onRender(() => {
  if (one("#picture")) import("./figure.js");
});
