// What can be decided about a pair. Each action is made from the explanation that is on the screen.

import { lookUp } from "./api.js";
import { decide, useIsPending } from "./deciding.js";
import { revision } from "./state.js";
import { Button, html, plural } from "./ui.js";
import { useState } from "./vendor/hooks.js";

const MOST = 200; // records in one decision

const nameOf = ({ names, records }, at) => (names[at] ? `${names[at]} (${records[at]})` : records[at]);
const placed = (size) => (size > 1 ? `in an entity of ${plural(size, "record")}` : "alone");

// A verdict on two records may leave others of their entities behind, and the outcome says so.
function verdictOn(account, verdict, more) {
  const { records, decisions, same_entity: wereTogether, sizes } = account;
  const old = decisions.find((each) => each.records.length === 2 && each.records.every((r) => records.includes(r)));
  const outcome = (now) => {
    if (!now.found) return now.message;
    if (!now.same_entity) return `Now ${now.records.map((r, at) => `${r} is ${placed(now.sizes[at])}`).join(", and ")}`;
    const left = (wereTogether ? sizes[0] : sizes[0] + sizes[1]) - now.sizes[0];
    return `They are ${placed(now.sizes[0])}${left > 0 ? `, and ${plural(left, "record")} stayed apart` : ""}`;
  };
  const label = `${nameOf(account, 0)} and ${nameOf(account, 1)} are ${verdict === "same" ? "the same" : verdict}`;
  return decide({ records, verdict, old, label, outcome, ...more });
}

// The records of entities that are on the screen; null if one has changed since, and the page is then renewed.
async function membersOf(entities) {
  const found = await Promise.all(entities.map(({ id }) => lookUp("entities", id)));
  if (found.every((each, at) => each.entity === entities[at].id && each.size === entities[at].size))
    return found.flatMap((each) => each.members);
  revision.set(revision.get() + 1);
  throw new Error("The entity has changed since it was shown. Look again before you decide");
}

async function join(account, more) {
  const records = await membersOf(account.entities.map((id, at) => ({ id, size: account.sizes[at] })));
  const label = `Join the entities of ${nameOf(account, 0)} and ${nameOf(account, 1)}`;
  return decide({ records, verdict: "join", label, outcome: (now) => `All are ${placed(now.sizes[0])}`, ...more });
}

export async function takeOut(record, entity, more) {
  const others = (await membersOf([entity])).filter((member) => member !== record);
  const outcome = (now) => `It is now ${placed(now.sizes[0])}`;
  return decide({ records: [record, ...others].slice(0, MOST), verdict: "take-out", label: `Take out ${record}`, outcome, ...more });
}

// Runs one action at a time, and keeps the failure of one that could not be begun.
export function useActing(records) {
  const [{ isBusy, failure }, set] = useState({});
  const run = async (action) => {
    set({ isBusy: true });
    await action().then(() => set({}), ({ message }) => set({ failure: `${message}. Nothing was sent.` }));
  };
  const isOff = useIsPending(records) || Boolean(isBusy);
  return { run, isOff, notice: failure && html`<p class="notice bad" role="alert">${failure}</p>` };
}

// Each has a key, a text, a tone, the verdict that it gives, and a function that takes more for `decide`.
export function actionsOn(account) {
  if (!account.found) return [];
  const { records, entities, sizes, judged, same_entity: together } = account;
  const canJoin = !together && sizes[0] + sizes[1] > 2 && sizes[0] + sizes[1] <= MOST;
  const out = (record, at) => [
    String(at + 1), `Take out ${record}`, "different", "take-out",
    (more) => takeOut(record, { id: entities[0], size: sizes[0] }, more),
  ];
  return [
    judged !== "same" && ["s", "Same", "same", "same", (more) => verdictOn(account, "same", more)],
    judged !== "different" && ["d", "Different", "different", "different", (more) => verdictOn(account, "different", more)],
    canJoin && ["e", `Join these entities (${sizes[0]} + ${sizes[1]})`, "same", "join", (more) => join(account, more)],
    ...(together && sizes[0] > 2 ? records.map(out) : []),
  ].filter(Boolean).map(([key, text, tone, verdict, act]) => ({ key, text, tone, verdict, act }));
}

export function Actions({ account, isFresh }) {
  const { run, isOff, notice } = useActing(account.records);
  const button = ({ key, text, tone, act }) =>
    html`<${Button} key=${key} class=${tone} isOff=${isOff || !isFresh} act=${() => run(act)}>${text}<//>`;
  return html`<div class="buttons">${actionsOn(account).map(button)}</div>${notice}`;
}
