// What the timeline's drawings share: the labels of its periods, and the tip on a column.
import { documents, percent, shape, text, tip, widthOf } from "./svg.js";

export const WIDEST_COLUMN = 120;

export function periodLabels(periods, middleOf, y, width, ruledTo = 0) {
  const short = periods.map(({ label }) => label.replace(/(.*) or earlier/, "≤$1").replace(/(.*) or later/, "≥$1"));
  const room = Math.max(...short.map((label) => widthOf(label))) + 14;
  const every = [1, 2, 5, 10, 20, 50].find((each) => each * (middleOf(1) - middleOf(0)) >= room) ?? 100;
  const round = Math.max(0, short.findIndex((label) => Number(label) % every === 0));
  const shown = (at) => (at - round) % every === 0 && middleOf(at) + room / 2 - 7 <= width;
  const rule = (at) => ruledTo && shape("path", { d: `M${middleOf(at)},0V${ruledTo}`, class: "rule faded" });
  return short.map((label, at) => shown(at) && [rule(at), text(label, middleOf(at), y, { anchor: "middle", kind: "faint" })]);
}

export const tipFor = ({ label: name, index }, { label, counts, shares }) =>
  tip(name, `${label}: ${documents(counts[index])}, ${percent(shares[index])} of that period`);
