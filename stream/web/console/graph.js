// Draws an entity's records and their links. The list below the picture serves the keyboard.

import { address, Card, html, RecordLink } from "./ui.js";
import { useMemo } from "./vendor/hooks.js";

const [WIDTH, HEIGHT, MARGIN] = [560, 400, 44];
const KINDS = { match: ["Match", 1], weak: ["Possible", 0.25], barred: ["Kept apart", 0.05] }; // with their pull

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

function Node({ node, point: [x, y], isOutside, isChosen, isCrowded }) {
  const [[record], radius] = [node.records, node.size > 1 ? 11 : isCrowded ? 6 : 8];
  return html`
    <g class="node ${isOutside ? "outside" : ""} ${isChosen ? "chosen" : ""}" transform="translate(${x} ${y})"
      onClick=${() => (location.hash = address("entity", { record }))}>
      <title>${node.records.join(", ")}${node.size > 1 && (node.judged ? ", judged the same" : ", copies")}</title>
      <circle r=${radius} />
      ${node.size > 1 && html`<text class="count" y="3.5">${node.size > 99 ? "99+" : node.size}</text>`}
      ${isCrowded || html`<text y=${radius + 14}>${record.length > 16 ? `…${record.slice(-15)}` : record}</text>`}
    </g>
  `;
}

export function Graph({ details, pair, addressOf }) {
  const { entity, nodes, edges, threshold } = details;
  const kind = (score) => (score === null ? "barred" : score >= threshold ? "match" : "weak");
  const springs = () => edges.map(([a, b, score]) => [a, b, KINDS[kind(score)][1]]);
  const points = useMemo(() => layOut(nodes.length, springs()), [details]);
  const isChosen = (at) => pair.some((record) => nodes[at].records.includes(record));
  const endsOf = (a, b) => [nodes[a].records[0], nodes[b].records[0]];
  const edge = ([a, b, score]) => {
    const ends = { x1: points[a][0], y1: points[a][1], x2: points[b][0], y2: points[b][1] };
    return html`
      <g class="edge ${kind(score)} ${isChosen(a) && isChosen(b) ? "chosen" : ""}"
        onClick=${() => (location.hash = addressOf(endsOf(a, b)))}>
        <title>${endsOf(a, b).join(" and ")}: ${KINDS[kind(score)][0]}</title>
        <line ...${ends} /><line ...${ends} class="target" />
      </g>
    `;
  };
  const node = (each, at) => html`
    <${Node} node=${each} point=${points[at]} isOutside=${each.entity !== entity}
      isChosen=${isChosen(at)} isCrowded=${nodes.length > 20} />
  `;
  const neighbour = (each, at) => {
    const [best] = edges
      .filter(([, b]) => b === at)
      .sort((x, y) => (y[2] ?? -Infinity) - (x[2] ?? -Infinity));
    const why = html`<a href=${addressOf(endsOf(best?.[0] ?? 0, at))}>Why it is apart</a>`;
    return (
      each.entity !== entity &&
      html`<li><span class="grow">Nearby: <${RecordLink} record=${each.records[0]} /></span>${why}</li>`
    );
  };
  const legend = Object.entries(KINDS).map(([name, [text]]) => html`<span class=${name}>${text}</span>`);
  return html`
    <${Card} title="Links" aside=${html`<div class="legend">${legend}<span class="outside">Other entity</span></div>`}>
      <svg class="graph ${edges.length > 120 ? "dense" : ""}" viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img"
        aria-label="The links between the records on this page">${edges.map(edge)}${nodes.map(node)}</svg>
      <ul class="plain listed">${nodes.map(neighbour)}</ul>
    <//>
  `;
}
