import { asked } from "./address.js";
import { WIDEST_COLUMN, periodLabels, tipFor } from "./periods.js";
import { drawRows } from "./rows.js";
import { BADGE_RADIUS, badge, figures, named, percent, shape, sheet, standingFor, sum, text, widthOf } from "./svg.js";

const [TOP, BOTTOM, LABELS, LABEL_HEIGHT] = [12, 26, 220, 23];

export const scaleAsked = () => (["counts", "shares"].includes(asked("scale")) ? asked("scale") : "rows");

/** Round numbers from 0 up to `most`. */
function ticks(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, most / 5)));
  const step = [1, 2, 5, 10].map((factor) => factor * power).find((each) => most / each <= 6);
  return Array.from({ length: Math.floor(most / step) + 1 }, (_, at) => at * step);
}

/** Heights, given from the bottom up, moved as little as keeps labels apart and between the limits. */
function spaced(wanted, top, bottom) {
  const heights = [...wanted];
  heights.forEach((y, at) => (heights[at] = Math.min(y, at ? heights[at - 1] - LABEL_HEIGHT : bottom)));
  for (let at = heights.length - 1; at >= 0; at--) heights[at] = Math.max(heights[at], (heights[at + 1] ?? top - LABEL_HEIGHT) + LABEL_HEIGHT);
  return heights;
}

export function draw({ clusters: every, periods }, width, height) {
  const scale = scaleAsked();
  const clusters = every.filter(({ index }) => periods.some((period) => period.counts[index]));
  if (scale === "rows") return drawRows(clusters, periods, width, height);
  const most = scale === "shares" ? 1 : Math.max(...periods.map((period) => period.total));
  const marks = scale === "shares" ? [0, 0.25, 0.5, 0.75, 1] : ticks(most);
  const spell = scale === "shares" ? percent : figures;
  const [left, floor] = [widthOf(spell(marks.at(-1))) + 12, height - BOTTOM];
  const labelled = width > 3 * LABELS && clusters.length * LABEL_HEIGHT < floor - TOP;
  const pitch = Math.min(WIDEST_COLUMN, (width - left - (labelled ? LABELS + 24 : 4)) / periods.length);
  const [right, gap] = [left + pitch * periods.length, Math.min(8, pitch * 0.12)];
  const yOf = (value) => floor - (value / most) * (floor - TOP);

  const blocksOf = ({ index }) =>
    periods.map((period, at) => {
      const below = sum(period[scale].slice(0, index));
      const y = yOf(below + period[scale][index]);
      return { x: left + at * pitch + gap / 2, y, width: pitch - gap, height: yOf(below) - y };
    });
  const stacks = clusters.map(blocksOf);
  const ends = stacks.map((blocks) => blocks.at(-1).y + blocks.at(-1).height / 2);
  const labelHeights = spaced(ends, TOP, floor - BADGE_RADIUS);

  const columns = (cluster, blocks) =>
    periods.map((period, at) => period.counts[cluster.index] > 0 && shape("rect", { ...blocks[at], class: "solid", ...tipFor(cluster, period) }));
  const labelBeside = (cluster, at) => [
    shape("path", { d: `M${right},${ends[at]}h4L${right + 18},${labelHeights[at]}h4`, class: "line thin" }),
    named(cluster, right + 22, labelHeights[at], width - right - 24),
  ];
  const taken = [];
  const numberUpon = (cluster, blocks) => {
    const spots = blocks.filter((block) => block.height > BADGE_RADIUS).sort((one, other) => other.height - one.height);
    const spot = spots
      .map((block) => [Math.min(block.x + block.width / 2, width - BADGE_RADIUS), block.y + block.height / 2])
      .find(([x, y]) => taken.every((other) => Math.hypot(x - other[0], y - other[1]) > 2 * BADGE_RADIUS));
    return spot && taken.push(spot) && badge(cluster, ...spot);
  };

  return sheet(
    width,
    height,
    marks.map((mark) => [
      shape("path", { d: `M${left},${yOf(mark)}H${right}`, class: "rule" }),
      text(spell(mark), left - 6, yOf(mark), { anchor: "end", kind: "faint" }),
    ]),
    periodLabels(periods, (at) => left + (at + 0.5) * pitch, floor + 14, width),
    clusters.map((cluster, at) => standingFor(cluster, columns(cluster, stacks[at]))),
    clusters.map((cluster, at) => standingFor(cluster, labelled ? labelBeside(cluster, at) : numberUpon(cluster, stacks[at]))),
  );
}
