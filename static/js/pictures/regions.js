// The names written on the map: those of the clusters, and those of their subclusters as room allows.
// They are made once and then only moved, since adding elements makes the browser restyle much of the page.
import { BADGE_RADIUS, badge, clipped, shape, standingFor, text, widthOf } from "./svg.js";

const [NAME, SUBNAME] = [{ size: 13, weight: 600 }, { size: 12, kind: "haloed" }];
const [HEIGHT, LONGEST_NAME, SUBREGION_ZOOM] = [2 * BADGE_RADIUS + 6, 220, 1.8];

const overlap = (a, b) => a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;

/** Shows the element at a place, or hides it if there is none. */
export function put(element, place) {
  element.setAttribute("display", place ? "inline" : "none");
  if (place) element.setAttribute("transform", `translate(${place.x} ${place.y})`);
}

/** The whole label, its first part, and only the number. */
function platesFor(cluster) {
  return [...new Set([cluster.label, cluster.label.split(", ")[0], ""])].map((label) => {
    const words = clipped(label, LONGEST_NAME, NAME);
    const width = HEIGHT + (words ? widthOf(words, NAME) + 12 : 0);
    const plate = shape("rect", { width, height: HEIGHT, rx: HEIGHT / 2, class: "plate" });
    const element = shape("g", {}, plate, badge(cluster, HEIGHT / 2, HEIGHT / 2), text(words, HEIGHT + 2, HEIGHT / 2, NAME));
    return { element, width, height: HEIGHT, shifts: [0, -1, 1] };
  });
}

function subname({ label }) {
  return { element: text(label, 6, 10, SUBNAME), width: widthOf(label, SUBNAME) + 12, height: 20, shifts: [0] };
}

/** A box around a point that is in view and covers none of those taken, if there is one. */
function freeBox({ width, height, shifts }, [x, y], camera, taken) {
  if (x < 0 || y < height / 2 || x > camera.width || y > camera.height - height / 2) return null;
  const left = Math.max(2, Math.min(camera.width - width - 2, x - width / 2));
  const boxes = shifts.map((shift) => ({ x: left, y: y + (shift - 0.5) * height, width, height }));
  return boxes.find((box) => !taken.some((other) => overlap(box, other)));
}

export function regionNames({ clusters, regions, subregions }) {
  const names = regions.map((region) => ({ ...region, forms: platesFor(clusters[region.cluster]) }));
  const subnames = subregions.map((region) => ({ ...region, forms: [subname(region)] })).sort((one, other) => other.points - one.points);
  const elementsOf = ({ forms }) => forms.map((form) => form.element);

  function arrange(camera) {
    const taken = [];
    const place = (name, room) => {
      let placed = false;
      for (const form of name.forms) {
        const box = !placed && form.width <= room && freeBox(form, camera.toScreen(name.x, name.y), camera, taken);
        put(form.element, box);
        if (box) placed = taken.push(box);
      }
    };
    // A name is no wider than its cluster's share of the map, or the names would hide the dots.
    for (const name of names) place(name, Math.max(HEIGHT, (0.8 * camera.scale) / Math.sqrt(names.length)));
    for (const name of subnames) place(name, camera.zoom < SUBREGION_ZOOM ? 0 : Infinity);
  }

  return { arrange, elements: [subnames.map(elementsOf), names.map((name) => standingFor(clusters[name.cluster], elementsOf(name)))] };
}
