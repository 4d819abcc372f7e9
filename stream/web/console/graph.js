// Draws an entity's vertices and edges.

import { signed, svg } from "./dom.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 400, 44];

// Fruchterman and Reingold's layout, from a circle, so that one graph always looks the same.
function layOut(count, springs) {
  const points = Array.from({ length: count }, (_, at) => [
    Math.cos((6.283 * at) / count),
    Math.sin((6.283 * at) / count),
  ]);
  const stiffness = 6 / Math.max(6, (2 * springs.length) / count);
  for (let round = 300; round > 0; round--) {
    const forces = points.map(([x, y]) => [-0.6 * x, -0.6 * y]);
    const pull = (a, b, strength) => {
      const [dx, dy] = [points[b][0] - points[a][0], points[b][1] - points[a][1]];
      const force = strength(Math.hypot(dx, dy) + 0.01);
      forces[a] = [forces[a][0] + dx * force, forces[a][1] + dy * force];
      forces[b] = [forces[b][0] - dx * force, forces[b][1] - dy * force];
    };
    for (let a = 0; a < count; a++) for (let b = 0; b < a; b++) pull(a, b, (distance) => -1 / distance ** 2);
    for (const [a, b, strength] of springs) pull(a, b, (distance) => strength * stiffness * distance);
    forces.forEach(([x, y], at) => {
      const step = Math.min(0.1, round / 1500 / (Math.hypot(x, y) + 1e-9));
      points[at] = [points[at][0] + x * step, points[at][1] + y * step];
    });
  }
  const fit = (axis, size) => {
    const places = points.map((point) => point[axis]);
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const span = Math.min(size - 2 * MARGIN, 170 * (high - low));
    return places.map((place) => size / 2 + span * ((place - low) / (high - low || 1) - 0.5));
  };
  const [xs, ys] = [fit(0, WIDTH), fit(1, HEIGHT)];
  return xs.map((x, at) => [x, ys[at]]);
}

export function graph({ entity, nodes, edges, threshold, scale }, { onEdge, onNode }) {
  const kind = (score) => (score == null ? "barred" : score >= threshold ? "match" : "weak");
  const springs = edges.map(([a, b, score]) => [a, b, { match: 1, weak: 0.25, barred: 0.05 }[kind(score)]]);
  const points = layOut(nodes.length, springs);
  const lines = edges.map(([a, b, score]) => {
    const pair = [nodes[a].records[0], nodes[b].records[0]];
    const ends = { x1: points[a][0], y1: points[a][1], x2: points[b][0], y2: points[b][1] };
    const title = `${pair.join(" and ")}: ${score == null ? "kept apart" : signed(score / scale)}`;
    const line = svg(
      "g",
      { class: `edge ${kind(score)}`, onclick: () => onEdge(pair) },
      svg("title", {}, title),
      svg("line", ends),
      svg("line", { ...ends, class: "target" }),
    );
    return {
      line,
      touches: (record) => nodes[a].records.includes(record) || nodes[b].records.includes(record),
    };
  });
  const dots = nodes.map((node, at) => {
    const [[x, y], [record]] = [points[at], node.records];
    const radius = node.size > 1 ? 11 : nodes.length > 20 ? 6 : 8;
    return svg(
      "g",
      {
        class: `node ${node.entity === entity ? "" : "outside"}`,
        transform: `translate(${x} ${y})`,
        onclick: () => onNode(node),
      },
      svg(
        "title",
        {},
        node.records.join(", "),
        node.size > 1 && (node.judged ? ", judged the same" : ", copies"),
      ),
      svg("circle", { r: radius }),
      node.size > 1 && svg("text", { class: "count", y: 3.5 }, node.size > 99 ? "99+" : node.size),
      nodes.length <= 20 &&
        svg("text", { y: radius + 14 }, record.length > 16 ? `…${record.slice(-15)}` : record),
    );
  });
  const attributes = {
    class: `graph ${edges.length > 120 ? "dense" : ""}`,
    viewBox: `0 0 ${WIDTH} ${HEIGHT}`,
    role: "img",
    "aria-label": "The entity's graph",
  };
  const element = svg(
    "svg",
    attributes,
    lines.map(({ line }) => line),
    dots,
  );
  const highlight = (pair) => {
    const chosen = (node) => pair.some((record) => node.records.includes(record));
    nodes.forEach((node, at) => dots[at].classList.toggle("chosen", chosen(node)));
    const two = nodes.filter(chosen).length === 2;
    for (const { line, touches } of lines) line.classList.toggle("chosen", two && pair.every(touches));
  };
  return { element, highlight };
}
