import "./filters.js";
import "./marks.js";
import { on, one, onRender } from "../events.js";

// Whatever is not instant waits for `painted`, so that it never holds the cards up.
onRender(() => {
  const bench = one("[data-mark]:not([data-painted])");
  if (!bench) return;
  bench.dataset.painted = "";
  const announce = () => {
    htmx.process(document.body);
    htmx.trigger(document.body, "painted");
  };
  requestAnimationFrame(() => setTimeout(announce));
});

document.addEventListener("htmx:afterSwap", ({ target }) => target.removeAttribute?.("aria-busy"));
on("click", "[data-print]", () => print());
