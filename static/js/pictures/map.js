import { all, one } from "../events.js";
import { complain } from "../notices.js";
import { asked, criteria } from "./address.js";
import { Camera, steer } from "./camera.js";
import { among, boundsOf, nearest, painterFor, unpack } from "./dots.js";
import { showPicks, ticked } from "./picking.js";
import { put, regionNames } from "./regions.js";
import { shape, sheet } from "./svg.js";
import { hideTip, showTip } from "./tips.js";

const [POINTER_REACH, TITLE_DELAY_MILLISECONDS] = [12, 60];

function coloursOf(clusters, plot) {
  const probe = plot.appendChild(document.createElement("span"));
  const colours = clusters.map(({ colour }) => {
    probe.className = `swatch ${colour}`;
    return getComputedStyle(probe).color.match(/[\d.]+/g).slice(0, 3).map(Number);
  });
  probe.remove();
  return colours;
}

function openReader(plot, cluster, number) {
  const link = Object.assign(document.createElement("a"), { href: `?cluster=${cluster}&doc=${number}`, hidden: true });
  link.setAttribute("hx-target", "#panel");
  one(":scope > a", plot)?.remove();
  htmx.process(plot.appendChild(link));
  link.click();
}

function explore(plot, content, dots) {
  const [canvas, overlay, camera] = [one("canvas", plot), one(".overlay", plot), new Camera(boundsOf(dots))];
  const [paint, titles] = [painterFor(canvas, dots), new Map()];
  let [colours, marked, frame, titleTimer] = [coloursOf(content.clusters, plot), -1, 0, 0];
  let [lit, litFor] = [null, ""];

  const placeOf = (at) => camera.toScreen(dots.xs[at], dots.ys[at]);
  const dotNear = (place, reach) => nearest(dots, ...camera.toMap(...place), reach / camera.scale, lit);
  const read = (at) => at >= 0 && openReader(plot, dots.clusters[at], dots.numbers[at]);

  const [names, readingRing, markRing] = [regionNames(content), ...["ring reading", "ring"].map((kind) => shape("circle", { r: 7, class: kind }))];
  const ring = (element, at) => put(element, at >= 0 && { x: placeOf(at)[0], y: placeOf(at)[1] });
  overlay.append(shape("svg", { width: "100%", height: "100%" }, names.elements, readingRing, markRing));

  function repaint() {
    frame ||= requestAnimationFrame(() => {
      frame = 0;
      if (!camera.width) return;
      paint(camera, colours, ticked(), lit);
      names.arrange(camera);
      ring(readingRing, asked("doc") ? dots.numbers.indexOf(Number(asked("doc"))) : -1);
      ring(markRing, marked);
    });
  }

  async function lightHits() {
    const wanted = criteria();
    if (wanted === litFor) return;
    litFor = wanted;
    const answer = wanted && (await fetch(`${plot.dataset.hits}?${wanted}`, { redirect: "error" }).catch(() => null));
    const hits = answer?.status === 200 ? among(dots, await answer.arrayBuffer()) : null;
    if (wanted !== litFor || !plot.isConnected) return;
    lit = hits;
    one("#map-lit").hidden = !lit;
    repaint();
  }
  lightHits();

  function describe(at) {
    const [[x, y], { left, top }] = [placeOf(at), plot.getBoundingClientRect()];
    const { index, label } = content.clusters[dots.clusters[at]];
    showTip(titles.get(at) ?? "…", `In group ${index + 1}, ${label}`, left + x, top + y);
  }

  async function fetchTitle(at) {
    const answer = await fetch(`${plot.dataset.titles}?doc=${dots.numbers[at]}`, { redirect: "error" }).catch(() => null);
    if (answer?.ok) titles.set(at, (await answer.json()).title);
    if (at === marked && titles.has(at)) describe(at);
  }

  function mark(at) {
    if (at === marked) return;
    marked = at;
    clearTimeout(titleTimer);
    ring(markRing, at);
    canvas.style.cursor = at < 0 ? "" : "pointer";
    if (at < 0) return hideTip();
    describe(at);
    if (!titles.has(at)) titleTimer = setTimeout(fetchTitle, TITLE_DELAY_MILLISECONDS, at);
  }

  function moved() {
    mark(-1);
    repaint();
  }

  const markCentre = () => mark(dotNear([camera.width / 2, camera.height / 2], Math.min(camera.width, camera.height) / 2));

  steer(canvas, camera, {
    moved,
    point: (place) => mark(place ? dotNear(place, POINTER_REACH) : -1),
    tap: (place) => read(dotNear(place, POINTER_REACH)),
  });
  plot.onkeydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (camera.press(event.key, event.shiftKey)) moved();
    else if (event.key !== " ") return;
    if (marked < 0) markCentre();
    if (event.key === " ") read(marked);
    event.preventDefault();
  };
  plot.onblur = () => mark(-1);
  for (const button of all("[data-zoom]")) button.onclick = () => camera.press(button.dataset.zoom) && moved();

  return {
    redraw() {
      [camera.width, camera.height, colours] = [plot.clientWidth, plot.clientHeight, coloursOf(content.clusters, plot)];
      showPicks(plot.parentElement);
      names.arrange(camera);
      moved();
    },
    refresh() {
      lightHits();
      repaint();
    },
    snapshot() {
      const copies = regionNames(content);
      copies.arrange(camera);
      return { drawing: sheet(camera.width, camera.height, copies.elements), raster: canvas };
    },
  };
}

/** What the figure calls. It does nothing until the dots have arrived. */
export function mapIn(plot, content) {
  let map;
  fetch(plot.dataset.points, { redirect: "error" })
    .then((answer) => (answer.ok ? answer.arrayBuffer() : Promise.reject()))
    .then(
      (buffer) => plot.isConnected && (map = explore(plot, content, unpack(buffer))).redraw(),
      () => plot.isConnected && complain("The map could not be loaded. Reload the page to try again."),
    );
  return { redraw: () => map?.redraw(), refresh: () => map?.refresh(), snapshot: () => map?.snapshot() };
}
