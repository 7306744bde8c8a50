// A dendrogram where there is room for the words on its branches, and an indented tree where there is not.
import { documents, named, shape, sheet, standingFor, sum, text, tip, wrapped } from "./svg.js";

const [LEAF_WIDTH, NARROWEST_LEVEL, ROW, TALLEST_ROW, LINE, INDENT] = [250, 115, 52, 90, 15, 20];

function grown({ branches, clusters }) {
  const root = { children: [], depth: 0 };
  const nodes = branches.map((branch) => ({ ...branch, children: [] }));
  for (const node of nodes) {
    node.parent = nodes[node.parent] ?? root;
    node.parent.children.push(node);
    node.depth = node.parent.depth + 1;
    node.size = sum(node.clusters.map((index) => clusters[index].size));
    if (node.clusters.length === 1) node.cluster = clusters[node.clusters[0]];
  }
  return { root, nodes, depth: Math.max(...nodes.map((node) => node.depth)) };
}

/** The line from the parent's fork, with what is written on it. */
function branch(node, reach, ...children) {
  const { parent, x, y } = node;
  const bend = Math.min(8, Math.abs(y - parent.y), x - parent.x);
  const turn = `V${y - Math.sign(y - parent.y) * bend}Q${parent.x},${y} ${parent.x + bend},${y}`;
  const drawn = [
    shape("rect", { ...reach, rx: 5, class: "reach" }),
    shape("path", { d: `M${parent.x},${parent.y}${turn}H${x}`, class: "line" }),
    children,
  ];
  if (node.cluster) return standingFor(node.cluster, drawn);
  const about = tip(`${node.clusters.length} groups, ${documents(node.size)}`, node.words.join(" · "));
  return shape("g", { "data-picks": node.clusters.join(" "), ...about }, drawn, shape("circle", { cx: x, cy: y, r: 4, class: "solid" }));
}

function dendrogram({ root, nodes, depth }, width, height) {
  const leaves = nodes.filter((node) => node.cluster);
  const row = Math.max(ROW, Math.min(TALLEST_ROW, Math.floor((height - 12) / leaves.length)));
  const level = (width - LEAF_WIDTH - 8) / depth;
  const largest = Math.max(...leaves.map((leaf) => leaf.size), 1);
  leaves.forEach((leaf, at) => Object.assign(leaf, { x: width - LEAF_WIDTH, y: 6 + (at + 0.5) * row }));
  for (const fork of [root, ...nodes].reverse().filter((node) => !node.cluster)) {
    Object.assign(fork, { x: 8 + fork.depth * level, y: sum(fork.children.map((child) => child.y)) / 2 });
  }
  const drawn = (node) => {
    const { x, y, cluster, parent } = node;
    const lines = wrapped(node.words, " · ", x - parent.x - 22, cluster ? 2 : 4);
    const above = Math.ceil(lines.length / 2);
    const words = lines.map((line, at) => text(line, parent.x + 12, y + (at - above) * LINE + (at < above ? 4 : 11)));
    const half = cluster ? ROW / 2 - 2 : 2 * LINE + 6;
    const reach = { x: parent.x + 6, y: y - half, width: (cluster ? width : x - 6) - parent.x - 6, height: 2 * half };
    if (!cluster) return branch(node, reach, words);
    const bar = Math.max(2, (node.size / largest) * 90);
    return branch(node, reach, words, named(cluster, x, y, LEAF_WIDTH - 4), [
      shape("rect", { x: x + 26, y: y + 13, width: bar, height: 5, rx: 2, class: "solid" }),
      text(documents(node.size), x + bar + 32, y + 16, { size: 11, kind: "faint" }),
    ]);
  };
  return sheet(width, leaves.length * row + 12, shape("circle", { cx: root.x, cy: root.y, r: 4, class: "solid" }), nodes.map(drawn));
}

function indented({ root, nodes, depth }, width) {
  const indent = Math.min(INDENT, width / 2 / depth);
  let top = 10;
  Object.assign(root, { x: 6, y: 6 });
  const rows = nodes.map((node) => {
    const { cluster } = node;
    const [x, y, height] = [root.x + node.depth * indent, top + 15, cluster ? 48 : 30];
    Object.assign(node, { x, y });
    const reach = { x: x - 6, y: top, width: width - x + 6, height };
    top += height;
    const words = (left, middle) => wrapped(node.words, " · ", width - left, 1).map((line) => text(line, left, middle));
    return cluster ? branch(node, reach, named(cluster, x - 4, y, width - x), words(x + 22, y + 19)) : branch(node, reach, words(x + 12, y));
  });
  return sheet(width, top, rows.reverse(), shape("circle", { cx: root.x, cy: root.y, r: 4, class: "solid" }));
}

export function draw(content, width, height) {
  const tree = grown(content);
  return (width - LEAF_WIDTH) / tree.depth >= NARROWEST_LEVEL ? dendrogram(tree, width, height) : indented(tree, width);
}
