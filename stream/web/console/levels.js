// The latest runs, against the agreement.

import { get } from "./api.js";
import { health } from "./health.js";
import { Loaded, useLoaded } from "./loading.js";
import { Badge, Card, Empty, Heading, html, number, plural, Table, Tile } from "./ui.js";

const [PERIOD, LISTED] = [3000, 25];

const money = (amount) =>
  amount.toLocaleString("en", {
    maximumSignificantDigits: 3,
    maximumFractionDigits: 2,
    roundingPriority: "morePrecision",
  });
const standing = (run) =>
  run.exempt ? ["Exempt", "exempt"] : run.violation ? ["Late", "bad"] : ["Kept", "good"];

function Chart({ runs }) {
  const limit = runs.at(-1).limit_seconds;
  const top = 1.15 * Math.max(limit, ...runs.map((run) => run.seconds));
  const [width, y] = [100 / Math.max(runs.length, 40), (seconds) => 100 - (100 * seconds) / top];
  const bar = (run, at) => html`
    <rect class=${standing(run)[1]} x="${at * width}%" width="${0.8 * width}%"
      y="${Math.min(99, y(run.seconds))}%" height="100%">
      <title>${run.seconds} s</title>
    </rect>
  `;
  return html`
    <svg class="runs" role="img" aria-label="Each run's time">
      ${runs.map(bar)}
      <line x1="0" x2="100%" y1="${y(limit)}%" y2="${y(limit)}%" />
      <text x="100%" y="${y(limit)}%" dy="-6">Limit, ${limit} s</text>
    </svg>
  `;
}

function Runs({ runs }) {
  const row = (run) => ({
    cells: [
      new Date(run.ended).toLocaleString(),
      number(run.changes),
      number(run.comparisons),
      run.workers,
      run.seconds.toFixed(2),
      money(run.cost),
      html`<${Badge} tone=${standing(run)[1]}>${standing(run)[0]}<//>`,
    ],
  });
  const header = ["Ended", "Changes", "Comparisons", "Workers", "Seconds", "Cost", "Agreement"];
  return html`
    <${Card} title="From produce to publish"><${Chart} runs=${runs} /><//>
    <${Card} title="Latest runs">
      <${Table} label="Runs" header=${header} rows=${runs.slice(-LISTED).reverse().map(row)} />
    <//>
  `;
}

function Figures({ levels: { runs, workers, desired, run_changes: size } }) {
  const [{ backlog }, open] = [health.use(), useLoaded("open run", () => get("open-run"), PERIOD)];
  const bound = runs.filter((run) => !run.exempt);
  const sum = (key) => runs.reduce((total, run) => total + run[key], 0);
  const kept = bound.length ? `${(100 - (100 * sum("violation")) / bound.length).toFixed(1)}%` : "–";
  return html`
    <div class="tiles">
      <${Tile} label="Kept" figure=${kept}>
        of ${plural(bound.length, "run")}, with ${number(runs.length - bound.length)} more exempt
      <//>
      <${Tile} label="In the open run" figure=${open.value && !open.error ? number(open.value.changes) : "?"}>
        of ${plural(size, "change")}${backlog > 0 && `; about ${number(backlog)} more wait`}
      <//>
      <${Tile} label="Cost" figure=${money(sum("cost"))}>with ${money(sum("penalty"))} in penalties<//>
      <${Tile} label="Workers" figure=${workers}>${desired} needed for the present load<//>
    </div>
  `;
}

function Levels() {
  const show = (levels) => html`
    <${Figures} levels=${levels} />
    ${levels.runs.length ? html`<${Runs} runs=${levels.runs} />` : html`<${Empty}>No run is full yet.<//>`}
  `;
  return html`<${Loaded} from=${useLoaded("runs", () => get("runs"), PERIOD)}>${show}<//>`;
}

export function LevelsPage() {
  const none = html`<${Empty}>Only the service has runs, and this is a store with no broker.<//>`;
  return html`<${Heading} title="Service levels" />${health.use().backlog === null ? none : html`<${Levels} />`}`;
}
