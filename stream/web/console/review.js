// The review queue, worked from the keyboard.

import { explain, get, judge } from "./api.js";
import { badge, card, empty, html, number, plural, toast } from "./dom.js";
import { finding, outcome, sideBySide, weights } from "./pair.js";

const LENGTH = 100;
const WINDOWS = 10; // of a larger dataset, so many are a fair sample

async function worthiest() {
  const doubts = new Map();
  let cursor = null;
  for (let window = 0; window < WINDOWS && (cursor || !window); window++) {
    const page = await get("review", { limit: LENGTH, cursor });
    for (const doubt of page.doubts) doubts.set(doubt.records.join("\t"), doubt);
    cursor = page.cursor;
  }
  return [...doubts.values()].sort((a, b) => b.worth - a.worth).slice(0, LENGTH);
}

function stake({ kind, sizes: [a, b] }) {
  return `${kind === "weak-link" ? "Holds" : "Could join"} ${plural(a, "record")} to ${number(b)}`;
}

export async function reviewPage(_, { signal }) {
  const doubts = await worthiest();
  if (!doubts.length) return empty("Nothing is in doubt.");
  const [list, panel, progress] = [
    html("ol", { class: "plain queue" }),
    html("div", { class: "page" }),
    html("span", { class: "quiet" }),
  ];
  const answered = [];
  let [at, busy] = [0, false];

  // One thing at a time, so that a key never answers for a pair that is not on the screen yet.
  const action = (act) => async () => {
    if (busy) return;
    busy = true;
    await act().finally(() => (busy = false));
  };
  const answer = (verdict) =>
    action(async () => {
      if (doubts[at].verdict) await judge(doubts[at].records, "clear");
      doubts[at].verdict = null;
      toast(outcome(await judge(doubts[at].records, verdict)));
      doubts[at].verdict = verdict;
      answered.push(at);
      await open(at + 1);
    });
  const undo = action(async () => {
    if (!answered.length) return;
    const doubt = doubts[answered.at(-1)];
    await judge(doubt.records, "clear");
    doubt.verdict = null;
    await open(answered.pop());
  });
  const keys = {
    s: ["Same", answer("same"), "same"],
    d: ["Different", answer("different"), "different"],
    j: ["Next", action(() => open(at + 1))],
    k: ["Back", action(() => open(at - 1))],
    u: ["Undo", undo],
  };

  async function open(place) {
    at = Math.max(0, Math.min(place, doubts.length - 1));
    const account = await explain(doubts[at].records);
    const buttons = Object.entries(keys).map(([key, [text, onclick, tone]]) =>
      html("button", { class: tone, onclick }, text, html("kbd", {}, key)),
    );
    panel.replaceChildren(
      card(
        "Are these the same?",
        html("div", { class: "buttons" }, buttons),
        finding(account),
        sideBySide(account),
      ),
      account.found ? card("Weights", null, weights(account)) : "",
    );
    const item = (doubt, place) =>
      html(
        "li",
        { "aria-current": place === at && "true", onclick: action(() => open(place)) },
        html(
          "div",
          { class: "grow" },
          html("div", { class: "id" }, doubt.records.join(" · ")),
          html("small", {}, stake(doubt)),
        ),
        doubt.verdict && badge(doubt.verdict, doubt.verdict === "same" ? "good" : "bad"),
      );
    list.replaceChildren(...doubts.map(item));
    list.children[at].scrollIntoView({ block: "nearest" });
    progress.textContent = `${doubts.filter((doubt) => doubt.verdict).length} of ${doubts.length} answered`;
  }

  const onKey = (event) => {
    const key = { ArrowDown: "j", ArrowUp: "k" }[event.key] ?? event.key.toLowerCase();
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !Object.hasOwn(keys, key)) return;
    event.preventDefault();
    keys[key][1]();
  };
  await open(0);
  addEventListener("keydown", onKey, { signal });
  return html("div", { class: "columns narrow" }, card("Queue", progress, list), panel);
}
