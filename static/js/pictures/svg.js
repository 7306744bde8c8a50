// Making shapes and fitting text, for all the pictures.
const NAMESPACE = "http://www.w3.org/2000/svg";
const ruler = document.createElement("canvas").getContext("2d");
const family = getComputedStyle(document.body).fontFamily;

export const BADGE_RADIUS = 10;
export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
export const figures = (number) => number.toLocaleString("en");
export const documents = (count) => `${figures(count)} document${count === 1 ? "" : "s"}`;
export const percent = (share) => (share > 0 && share < 0.005 ? "<1%" : `${Math.round(share * 100)}%`);

export function shape(name, attributes = {}, ...children) {
  const element = document.createElementNS(NAMESPACE, name);
  for (const [key, value] of Object.entries(attributes)) {
    element.setAttribute(key, typeof value === "number" ? Math.round(value * 100) / 100 : value);
  }
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

export const sheet = (width, height, ...children) => shape("svg", { width, height, viewBox: `0 0 ${width} ${height}` }, children);

/** `y` is the middle of the line. */
export function text(words, x, y, { size = 12, weight = 400, anchor = "start", kind = "" } = {}) {
  return shape("text", { x, y: y + size * 0.35, "font-size": size, "font-weight": weight, "text-anchor": anchor, class: kind }, words);
}

export function widthOf(words, { size = 12, weight = 400 } = {}) {
  ruler.font = `${weight} ${size}px ${family}`;
  return ruler.measureText(words).width;
}

/** As much as fits, or nothing if that is too little to read. */
export function clipped(words, width, style) {
  if (widthOf(words, style) <= width) return words;
  const letters = [...words].slice(0, 200);
  while (letters.length && widthOf(`${letters.join("")}…`, style) > width) letters.pop();
  return letters.length < 3 ? "" : `${letters.join("").replace(/[ ,]+$/, "")}…`;
}

/** Lines of whole pieces. What is left over after `most` lines is dropped. */
export function wrapped(pieces, separator, width, most, style) {
  const lines = [];
  for (const piece of pieces) {
    const longer = lines.length && lines.at(-1) + separator + piece;
    if (longer && widthOf(longer, style) <= width) lines[lines.length - 1] = longer;
    else if (lines.length < most) lines.push(piece);
    else break;
  }
  return lines.map((line) => clipped(line, width, style));
}

export function badge(cluster, x, y) {
  return [
    shape("circle", { cx: x, cy: y, r: BADGE_RADIUS, class: "ground" }),
    shape("circle", { cx: x, cy: y, r: BADGE_RADIUS - 1, class: "badge" }),
    text(String(cluster.index + 1), x, y, { size: 11, weight: 600, anchor: "middle" }),
  ];
}

/** A cluster's number and as much of its label as fits in `width`, from `x`. */
export function named(cluster, x, y, width, style = { size: 13, weight: 600 }) {
  const indent = 2 * BADGE_RADIUS + 6;
  return [badge(cluster, x + BADGE_RADIUS, y), text(clipped(cluster.label, width - indent, style), x + indent, y, style)];
}

export const tip = (heading, more) => ({ "data-tip": heading, "data-tip-more": more });

/** Shapes that take a cluster's colour, and tick its card when they are clicked. */
export function standingFor(cluster, ...children) {
  const about = tip(cluster.label, `${documents(cluster.size)}\n${cluster.terms.join(" · ")}`);
  return shape("g", { class: cluster.colour, "data-picks": cluster.index, ...about }, children);
}
