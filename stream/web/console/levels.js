// The latest runs, against the agreement.

import { get } from "./api.js";
import { badge, card, empty, html, number, plural, svg, table } from "./dom.js";
import { tile } from "./status.js";

const money = (amount) =>
  amount.toLocaleString("en", {
    maximumSignificantDigits: 3,
    maximumFractionDigits: 2,
    roundingPriority: "morePrecision",
  });

function chart(runs) {
  const limit = runs.at(-1).limit_seconds;
  const top = 1.15 * Math.max(limit, ...runs.map((run) => run.seconds));
  const [width, y] = [100 / Math.max(runs.length, 40), (seconds) => 100 - (100 * seconds) / top];
  const bar = (run, at) =>
    svg(
      "rect",
      {
        class: run.violation ? "bad" : "good",
        x: `${at * width}%`,
        width: `${0.8 * width}%`,
        y: `${Math.min(99, y(run.seconds))}%`,
        height: "100%",
      },
      svg("title", {}, `${run.seconds} s`),
    );
  return svg(
    "svg",
    { class: "runs", role: "img", "aria-label": "Each run's time" },
    runs.map(bar),
    svg("line", { x1: 0, x2: "100%", y1: `${y(limit)}%`, y2: `${y(limit)}%` }),
    svg("text", { x: "100%", y: `${y(limit)}%`, dy: -6 }, `Limit, ${limit} s`),
  );
}

export async function levelsPage() {
  const { runs, workers, desired } = await get("runs");
  if (!runs.length) return empty("No run has ended yet.");
  const sum = (key) => runs.reduce((total, run) => total + run[key], 0);
  const row = (run) => [
    new Date(run.ended).toLocaleString(),
    number(run.changes),
    number(run.comparisons),
    run.seconds_per_comparison && number(1e6 * run.seconds_per_comparison),
    run.workers,
    run.seconds.toFixed(2),
    money(run.cost),
    run.violation ? badge("late", "bad") : badge("kept", "good"),
  ];
  return [
    html(
      "div",
      { class: "tiles" },
      tile(
        "Kept",
        `${(100 - (100 * sum("violation")) / runs.length).toFixed(1)}%`,
        `of the last ${plural(runs.length, "run")}`,
      ),
      tile("Cost", money(sum("cost")), `with ${money(sum("penalty"))} in penalties`),
      tile("Workers", workers, "in the group now"),
      tile("Workers needed", desired, "for the present load"),
    ),
    card("From produce to publish", null, chart(runs)),
    card(
      "Latest runs",
      null,
      table(
        ["Ended", "Changes", "Comparisons", "µs each", "Workers", "Seconds", "Cost", ""],
        runs.slice(-25).reverse().map(row),
      ),
    ),
  ];
}
