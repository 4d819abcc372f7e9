// Live counts, rate and lag.

import { get } from "./api.js";
import { html, number, plural, svg } from "./dom.js";

const PERIOD = 2000;
const POINTS = 45;
const rates = [];
let last;

export const tiles = html("div", { class: "tiles" });

export const tile = (label, figure, ...notes) =>
  html(
    "div",
    { class: "tile" },
    html("span", {}, label),
    html("strong", {}, figure),
    html("small", {}, notes),
  );

function sparkline() {
  const top = Math.max(1, ...rates);
  const points = rates.map((rate, at) => `${POINTS - rates.length + at},${19 - (18 * rate) / top}`).join(" ");
  return svg(
    "svg",
    { class: "spark", viewBox: `0 0 ${POINTS} 20`, preserveAspectRatio: "none" },
    svg("polyline", { points }),
  );
}

function draw({ name, records, entities, judgements, backlog }) {
  const live = document.getElementById("live");
  live.className = "";
  live.replaceChildren(html("b", {}, name), `${plural(records, "record")} in ${number(entities)} entities`);
  const duplicates = records ? (100 * (records - entities)) / records : 0;
  tiles.replaceChildren(
    tile("Records", number(records), plural(judgements, "judgement")),
    tile("Entities", number(entities), `${duplicates.toFixed(1)}% of records are duplicates`),
    tile("Changes a second", number(rates.at(-1) ?? 0), sparkline()),
    backlog == null
      ? tile("Lag", "None", "A store, with no broker")
      : tile("Lag", number(backlog), backlog ? "changes are waiting" : "Up to date"),
  );
}

export async function watchStatus() {
  try {
    const status = await get("status");
    const now = performance.now();
    if (last) rates.push((1000 * (status.changes - last.changes)) / (now - last.now));
    rates.splice(0, rates.length - POINTS);
    last = { changes: status.changes, now };
    draw(status);
  } catch {
    Object.assign(document.getElementById("live"), { className: "lost", textContent: "No answer" });
  }
  const again = () => (document.hidden ? setTimeout(again, PERIOD) : watchStatus());
  setTimeout(again, PERIOD);
}
