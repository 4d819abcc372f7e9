// Sends decisions in the order in which they were made, and follows each until it is applied or refused.
//
// A decision has its time before it is sent, so sending it again after a doubt cannot make a second one.

import { pause, post } from "./api.js";
import { serverTime } from "./health.js";
import { revision, shared, steward, stored } from "./state.js";

const RETRY = 2000;

// Each is "sending", "unconfirmed" or "waiting", and then "applied", "refused" or "undone".
export const attempts = shared([]);
export const isOpen = ({ state }) => ["sending", "unconfirmed", "waiting"].includes(state);

// The ids of decisions that have been withdrawn from this tab.
export const withdrawn = stored(sessionStorage, "withdrawn", []);

let [sending, waiting, serial] = [Promise.resolve(), Promise.resolve(), 0];

export function change(key, changes) {
  attempts.set(attempts.get().map((each) => (each.key === key ? { ...each, ...changes } : each)));
}

// Whether one of these records is in a decision whose result is not known yet.
const isPending = (records) =>
  attempts.get().some((each) => isOpen(each) && each.judge.records.some((r) => records.includes(r)));
export const useIsPending = (records) => attempts.use() && isPending(records);

// `old` is the decision that it withdraws. `outcome` words the explanation that comes back, and `onVoid` is
// called if it is refused or undone. It resolves to its id once it is applied, or safely on its way.
export function decide({ records, verdict, old, label, outcome, onVoid }) {
  if (isPending(records)) return null; // a second key can come before the page is drawn again
  const judge = { records, verdict, replaces: old?.id, time: serverTime(), by: steward.get().trim() || null };
  return begin({ judge, old, label, outcome, onVoid });
}

const whatStands = ({ judged }) => (judged ? "Another decision on them still stands." : "");

export const clear = (old, label) =>
  decide({ records: old.records, verdict: "clear", old, label: `Clear: ${label}`, outcome: whatStands });

export function retry({ key, ...attempt }) {
  change(key, { isDismissed: true });
  return begin({ ...attempt, isDismissed: false });
}

export const canBeUndone = ({ state, undoes, wasSo }) => state === "applied" && !undoes && !wasSo;

// It names our own decision, so it never withdraws another. What ours replaced comes back as it was.
export function undo(attempt) {
  if (attempts.get().some((each) => each.undoes?.key === attempt.key && each.state !== "refused")) return;
  const {
    records,
    verdict = "clear",
    time = serverTime(),
    by,
  } = attempt.old ?? { records: attempt.judge.records };
  const replaces = attempt.judge.verdict === "clear" ? null : attempt.id;
  const outcome = verdict === "clear" ? whatStands : null;
  return begin({
    judge: { records, verdict, time, by, replaces },
    label: `Undo: ${attempt.label}`,
    outcome,
    undoes: attempt,
  });
}

function begin(given) {
  const attempt = { ...given, key: ++serial, state: "sending" };
  attempts.set([...attempts.get(), attempt]);
  return (sending = sending.then(async () => {
    const answer = await deliver(attempt, attempt.judge, 1);
    if (answer?.waiting) waiting = waiting.then(() => follow(attempt, answer));
    return answer?.id;
  }));
}

async function follow(attempt, { after, time, already }) {
  while ((await deliver({ ...attempt, wasSo: already }, { ...attempt.judge, time, after }, 5))?.waiting);
}

async function deliver(attempt, body, seconds) {
  for (;;) {
    try {
      const answer = await post(`judgements?wait=${seconds}`, body);
      if (answer.waiting) change(attempt.key, { state: "waiting" });
      else applied(attempt, answer);
      return answer;
    } catch (error) {
      if (error.isFinal) return refused(attempt, error);
      if (!body.after) change(attempt.key, { state: "unconfirmed" });
      await pause(RETRY);
    }
  }
}

function applied({ key, judge, outcome, undoes, ...more }, answer) {
  const wasSo = Boolean(answer.already || more.wasSo);
  const result = [wasSo && "That was so already.", outcome?.(answer)].filter(Boolean).join(" ");
  change(key, { state: "applied", id: answer.id, wasSo, result });
  withdrawn.set([...withdrawn.get(), judge.replaces].filter((id) => id && id !== answer.id));
  if (undoes) change(undoes.key, { state: "undone" });
  undoes?.onVoid?.("undone");
  revision.set(revision.get() + 1);
}

function refused({ key, onVoid }, { message, conflicts }) {
  change(key, { state: "refused", result: message, conflicts });
  onVoid?.("refused");
  revision.set(revision.get() + 1);
}

addEventListener("beforeunload", (event) => {
  if (attempts.get().some(({ state }) => ["sending", "unconfirmed"].includes(state))) event.preventDefault();
});
