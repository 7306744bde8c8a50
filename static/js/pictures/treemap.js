import { BADGE_RADIUS, clipped, documents, figures, named, percent, shape, sheet, standingFor, sum, text, tip, widthOf, wrapped } from "./svg.js";

const [GAP, HEADER, PADDING, LINE] = [6, 30, 4, 15];
const [WIDENESS, NARROWEST_LABEL] = [2.2, 56];

/** Bruls, Huizing and van Wijk's squarified layout: a strip takes items for as long as that makes them squarer. */
function tiled(items, { x, y, width, height }) {
  const waiting = items.filter((item) => item.size).sort((one, other) => other.size - one.size);
  const scale = (width * height) / sum(waiting.map((item) => item.size));
  const tiles = [];
  while (waiting.length) {
    const side = Math.min(width, height);
    const depthOf = (count) => (sum(waiting.slice(0, count).map((item) => item.size)) * scale) / side;
    const worst = (count) => {
      const square = depthOf(count) ** 2;
      return Math.max((waiting[0].size * scale) / square, square / (waiting[count - 1].size * scale));
    };
    let count = 1;
    while (count < waiting.length && worst(count + 1) <= worst(count)) count++;
    const [depth, upright] = [depthOf(count), width >= height];
    let along = 0;
    for (const item of waiting.splice(0, count)) {
      const length = (item.size * scale) / depth;
      tiles.push([item, upright ? { x, y: y + along, width: depth, height: length } : { x: x + along, y, width: length, height: depth }]);
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return tiles;
}

/** Tiles that are wider than tall, as lines of text are. */
function wideTiles(items, box) {
  const stretched = ({ x, y, width, height }, by) => ({ x: x * by, y, width: width * by, height });
  return tiled(items, stretched(box, 1 / WIDENESS)).map(([item, tile]) => [item, stretched(tile, WIDENESS)]);
}

function inset({ x, y, width, height }, by, top = by) {
  return { x: x + by, y: y + top, width: Math.max(1, width - 2 * by), height: Math.max(1, height - by - top) };
}

function subcluster(cluster, part, box) {
  const room = Math.floor((box.height - 6) / LINE);
  const words = part.label.split(" ");
  const lines = wrapped(words, " ", box.width - 10, room);
  const shown = lines.includes("") || (box.width < NARROWEST_LABEL && lines.join().includes("…")) ? [] : lines;
  if (shown.length && shown.join(" ").split(" ").length < words.length) {
    shown.push(clipped(`${shown.pop().replace(/[,…]$/, "")}…`, box.width - 10));
  }
  const line = (words, at, style) => text(words, box.x + 6, box.y + 12 + at * LINE, style);
  const counted = shown.length > 0 && shown.length < room;
  const about = `${documents(part.size)}, ${percent(part.size / cluster.size)} of ${cluster.label}\n${part.terms.join(" · ")}`;
  return shape(
    "g",
    tip(part.label, about),
    shape("rect", { ...box, rx: 3, class: "tile" }),
    shown.map((words, at) => line(words, at)),
    counted && line(figures(part.size), shown.length, { size: 11, kind: "figure-of" }),
  );
}

function group(cluster, parts, box) {
  const [middle, right] = [box.y + Math.min(HEADER, box.height) / 2 + 1, box.x + box.width - 8];
  const size = figures(cluster.size);
  const sized = widthOf(cluster.label, { size: 13, weight: 600 }) + widthOf(size) + 52 < box.width;
  const divided = box.height > 2 * HEADER && box.width > HEADER;
  return standingFor(
    cluster,
    shape("rect", { ...box, rx: 6, class: "frame" }),
    Math.min(box.width, box.height) > 2 * BADGE_RADIUS + 6 && named(cluster, box.x + 5, middle, box.width - 10),
    sized && box.height > HEADER && text(size, right, middle, { anchor: "end", kind: "faint" }),
    divided && wideTiles(parts, inset(box, PADDING, HEADER)).map(([part, tile]) => subcluster(cluster, part, inset(tile, 1))),
  );
}

export function draw({ clusters, subclusters }, width, height) {
  const partsOf = (cluster) => subclusters.filter((part) => part.cluster === cluster.index);
  const tiles = tiled(clusters, inset({ x: 0, y: 0, width, height }, 2 - GAP / 2));
  return sheet(width, height, tiles.map(([cluster, box]) => group(cluster, partsOf(cluster), inset(box, GAP / 2))));
}
