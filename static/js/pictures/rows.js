// The timeline with a row for each group, on one scale, from the earliest group to the latest.
import { WIDEST_COLUMN, periodLabels, tipFor } from "./periods.js";
import { BADGE_RADIUS, figures, named, shape, sheet, standingFor, sum, text } from "./svg.js";

const [AXIS, LOWEST_ROW, TALLEST_ROW, HEADROOM, LABELS] = [26, 36, 150, 16, 290];

/** The place of the period that holds the middle one of these documents. */
function middleOf(counts) {
  let left = sum(counts) / 2;
  return counts.findIndex((count) => (left -= count) <= 0);
}

export function drawRows(clusters, periods, width, height) {
  const rows = clusters
    .map((cluster) => ({ cluster, counts: periods.map((period) => period.counts[cluster.index]) }))
    .sort((one, other) => middleOf(one.counts) - middleOf(other.counts));
  // On a narrow screen a name goes above its columns.
  const left = width > 2.5 * LABELS ? LABELS : 0;
  const above = HEADROOM + (left ? 0 : 2 * BADGE_RADIUS + 8);
  const rowHeight = Math.min(TALLEST_ROW, Math.max(LOWEST_ROW + above - HEADROOM, (height - AXIS - 1) / rows.length));
  const pitch = Math.min(WIDEST_COLUMN, (width - left - 14) / periods.length);
  const [right, gap] = [left + pitch * periods.length, Math.min(8, pitch * 0.12)];
  const most = Math.max(...rows.map(({ counts }) => Math.max(...counts)));
  const across = (at) => left + (at + 0.5) * pitch;

  function row({ cluster, counts }, place) {
    const [top, floor] = [place * rowHeight, (place + 1) * rowHeight];
    const tallness = (count) => Math.max(1.5, (count / most) * (rowHeight - above));
    const column = (count, at) => {
      const box = { x: left + at * pitch + gap / 2, y: floor - tallness(count), width: pitch - gap, height: tallness(count) };
      return count > 0 && shape("rect", { ...box, class: "solid", ...tipFor(cluster, periods[at]) });
    };
    const peak = Math.max(...counts);
    return standingFor(
      cluster,
      shape("rect", { x: 0, y: top, width: right, height: rowHeight, class: "reach" }),
      shape("path", { d: `M0,${floor}H${right}`, class: "rule" }),
      named(cluster, 2, left ? floor - BADGE_RADIUS - 6 : top + BADGE_RADIUS + 8, (left || width) - 8),
      counts.map(column),
      text(figures(peak), across(counts.indexOf(peak)), floor - tallness(peak) - 7, { size: 11, anchor: "middle", kind: "faint" }),
    );
  }

  const bottom = rows.length * rowHeight;
  const labels = periodLabels(periods, across, bottom + 14, width, bottom).filter(Boolean);
  const ground = shape("rect", { x: 0, y: bottom + 1, width, height: AXIS, class: "ground" });
  const axis = shape("g", { "data-axis": "" }, ground, labels.map(([, label]) => label));
  return sheet(width, Math.floor(bottom + AXIS), labels.map(([rule]) => rule), rows.map(row), axis);
}

/** Keeps the axis at the bottom edge of `plot` while its rows scroll. */
export function positionAxis(plot) {
  const hiddenHeight = Math.max(0, plot.scrollHeight - plot.clientHeight - plot.scrollTop);
  plot.querySelector("[data-axis]")?.setAttribute("transform", `translate(0 ${-hiddenHeight})`);
}
