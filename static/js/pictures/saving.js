// A picture as an SVG file that stands alone: with a heading, a key, and its styles written into it.
import { all } from "../events.js";
import { clipped, figures, named, shape, sheet, text } from "./svg.js";

const STYLES = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-linejoin", "opacity", "paint-order"];
const [MARGIN, HEADING, KEY_WIDTH, KEY_ROW] = [20, 52, 290, 26];

function key(clusters, top, width) {
  const columns = Math.max(1, Math.floor(width / KEY_WIDTH));
  const entries = clusters.map((cluster, at) => {
    const [x, y] = [MARGIN + ((at % columns) * width) / columns, top + Math.floor(at / columns) * KEY_ROW];
    const label = `${cluster.label} (${figures(cluster.size)})`;
    return shape("g", { class: cluster.colour }, named({ ...cluster, label }, x, y, width / columns - 8, { size: 12 }));
  });
  return [entries, Math.ceil(clusters.length / columns) * KEY_ROW];
}

/** `raster` is a canvas that lies under the drawing. */
export function save(figure, drawing, clusters, raster) {
  const [width, height] = ["width", "height"].map((name) => Number(drawing.getAttribute(name)));
  const [entries, keyHeight] = key(clusters, HEADING + height + 24, width);
  const style = { size: 17, weight: 600 };
  const whole = sheet(
    width + 2 * MARGIN,
    HEADING + height + keyHeight + 24,
    shape("title", {}, figure.dataset.heading),
    shape("rect", { width: "100%", height: "100%", class: "ground" }),
    text(clipped(figure.dataset.heading, width, style), MARGIN, HEADING / 2 + 2, style),
    shape("g", { transform: `translate(${MARGIN} ${HEADING})` }, [...drawing.children]),
    entries,
  );
  figure.append(whole);
  whole.setAttribute("font-family", getComputedStyle(whole).fontFamily);
  for (const element of all("*", whole)) {
    const computed = getComputedStyle(element);
    for (const name of STYLES) element.setAttribute(name, computed.getPropertyValue(name));
  }
  whole.remove();

  // In a document of its own, where the embedded image is not loaded.
  const file = document.implementation.createDocument(null, null);
  file.append(whole);
  if (raster) {
    const image = file.createElementNS(whole.namespaceURI, "image");
    whole.querySelector("g").prepend(image);
    for (const [name, value] of Object.entries({ width, height, href: raster.toDataURL() })) image.setAttribute(name, value);
  }
  const href = URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(file)], { type: "image/svg+xml" }));
  Object.assign(document.createElement("a"), { href, download: figure.dataset.file }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
