// Watches the service: whether it keeps up, and how much it holds.

import { get, pause } from "./api.js";
import { shared } from "./state.js";
import { html, number, plural } from "./ui.js";

const [PERIOD, PATIENCE, POINTS] = [2000, 5000, 45];

export const health = shared({ state: "loading" });
export const counts = shared(null);
const silence = shared(false); // the worker answers, but a query does not come back

let clockAhead = 0;
export const serverTime = () => new Date(Date.now() + clockAhead).toISOString();

async function forEver(look) {
  for (;;) {
    if (!document.hidden) await look();
    await pause(PERIOD);
  }
}

async function lookAtHealth() {
  const found = await get("health", {}, PATIENCE).catch(() => ({
    ...health.get(),
    state: "lost",
    now: null,
  }));
  if (found.now) clockAhead = Date.parse(found.now) - Date.now();
  health.set(found);
}

async function lookAtCounts() {
  const timer = setTimeout(() => silence.set(true), PATIENCE);
  const status = await get("status").catch(() => null);
  clearTimeout(timer);
  silence.set(!status);
  if (!status) return;
  const [last, now] = [counts.get(), performance.now()];
  const rate = last && Math.max(0, (1000 * (status.changes - last.changes)) / (now - last.now));
  counts.set({ ...status, now, rates: last ? [...last.rates, rate].slice(-POINTS) : [] });
}

export const watch = () => [lookAtHealth, lookAtCounts].forEach(forEver);

// A tone, and what to say.
export function useCondition() {
  const [{ state, backlog }, isSilent] = [health.use(), silence.use()];
  if (state === "loading") return ["", "Connecting"];
  if (state === "lost") return ["bad", "No answer"];
  if (state === "no-broker") return ["bad", "Kafka is out of reach"];
  if (state === "stalled") return ["bad", `Stalled, with about ${plural(backlog, "change")} waiting`];
  if (state === "behind") return ["unsure", `Behind by about ${plural(backlog, "change")}`];
  return isSilent ? ["bad", "A worker does not answer"] : ["good", "Up to date"];
}

export function Light() {
  const [[tone, text], { name }] = [useCondition(), health.use()];
  return html`<span id="live" class=${tone}><b>${name}</b><span>${text}</span></span>`;
}

export function Sparkline({ rates }) {
  const top = Math.max(1, ...rates);
  const points = rates.map((rate, at) => `${POINTS - rates.length + at},${19 - (18 * rate) / top}`).join(" ");
  return html`
    <svg class="spark" viewBox="0 0 ${POINTS} 20" preserveAspectRatio="none" role="img"
      aria-label="Lately, up to ${number(top)}"><polyline points=${points} /></svg>
  `;
}
