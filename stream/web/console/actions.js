// What can be decided about a pair. Each action is made from the explanation that is on the screen.

import { decide, useIsPending } from "./deciding.js";
import { Button, html, plural } from "./ui.js";

const MOST = 200; // records in one decision

const nameOf = ({ names, records }, at) => (names[at] ? `${names[at]} (${records[at]})` : records[at]);
const placed = (size) => (size > 1 ? `in an entity of ${plural(size, "record")}` : "alone");

// A verdict on two records may leave others of their entities behind, and the outcome says so.
function verdictOn(account, verdict, more) {
  const { records, decisions, same_entity: wereTogether, sizes } = account;
  const old = decisions.find(
    (each) => each.records.length === 2 && each.records.every((r) => records.includes(r)),
  );
  const outcome = (now) => {
    if (!now.found) return now.message;
    if (!now.same_entity)
      return `Now ${now.records.map((r, at) => `${r} is ${placed(now.sizes[at])}`).join(", and ")}`;
    const left = (wereTogether ? sizes[0] : sizes[0] + sizes[1]) - now.sizes[0];
    return `They are ${placed(now.sizes[0])}${left > 0 ? `, and ${plural(left, "record")} stayed apart` : ""}`;
  };
  const label = `${nameOf(account, 0)} and ${nameOf(account, 1)} are ${verdict === "same" ? "the same" : verdict}`;
  return decide({ records, verdict, old, label, outcome, ...more });
}

function join(account, more) {
  const label = `Join the entities of ${nameOf(account, 0)} and ${nameOf(account, 1)}`;
  const outcome = (now) => `All are ${placed(now.sizes[0])}`;
  return decide({ records: account.members.flat(), verdict: "join", label, outcome, ...more });
}

export function takeOut(record, members, more) {
  const records = [record, ...members.filter((member) => member !== record)].slice(0, MOST);
  const outcome = (now) => `It is now ${placed(now.sizes[0])}`;
  return decide({ records, verdict: "take-out", label: `Take out ${record}`, outcome, ...more });
}

// Each has a key, a text, a tone, the verdict that it gives, and a function that takes more for `decide`.
export function actionsOn(account) {
  if (!account.found) return [];
  const { records, members, sizes, judged, same_entity: together } = account;
  const canJoin = !together && sizes[0] + sizes[1] > 2 && sizes[0] + sizes[1] <= MOST;
  const out = (record, at) => [
    String(at + 1),
    `Take out ${record}`,
    "different",
    "take-out",
    (more) => takeOut(record, members[0], more),
  ];
  return [
    judged !== "same" && ["s", "Same", "same", "same", (more) => verdictOn(account, "same", more)],
    judged !== "different" && [
      "d",
      "Different",
      "different",
      "different",
      (more) => verdictOn(account, "different", more),
    ],
    canJoin && [
      "e",
      `Join these entities (${sizes[0]} + ${sizes[1]})`,
      "same",
      "join",
      (more) => join(account, more),
    ],
    ...(together && sizes[0] > 2 ? records.map(out) : []),
  ]
    .filter(Boolean)
    .map(([key, text, tone, verdict, act]) => ({ key, text, tone, verdict, act }));
}

export function Actions({ account, isFresh }) {
  const isOff = useIsPending(account.records);
  const button = ({ key, text, tone, act }) =>
    html`<${Button} key=${key} class=${tone} isOff=${isOff || !isFresh} act=${act}>${text}<//>`;
  return html`<div class="buttons">${actionsOn(account).map(button)}</div>`;
}
