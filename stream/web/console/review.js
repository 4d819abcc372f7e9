// The review queue, worked from the keyboard. It keeps its place for as long as the tab is open.

import { actionsOn } from "./actions.js";
import { get } from "./api.js";
import { attempts, canBeUndone, isOpen, undo, useIsPending, withdrawn } from "./deciding.js";
import { Verdict } from "./decision.js";
import { Loaded, useLoaded } from "./loading.js";
import { useExplained } from "./pair.js";
import { stored } from "./state.js";
import { Button, Card, Empty, Heading, html, number, plural } from "./ui.js";
import { useEffect, useLayoutEffect, useRef } from "./vendor/hooks.js";
import { Why } from "./why.js";

const LENGTH = 100;
const WINDOWS = 10; // of a larger dataset, so many are a fair sample

const queue = stored(sessionStorage, "queue", null); // its doubts, and the place among them
const nameOf = ({ names, records }) => [...new Set(names.map((name, at) => name || records[at]))].join(" · ");
const keyOf = (doubt) => doubt.records.join("\t");

async function fill() {
  const doubts = new Map();
  let cursor = null;
  for (let window = 0; window < WINDOWS && (cursor || !window); window++) {
    const page = await get("review", { limit: LENGTH, cursor });
    for (const doubt of page.doubts) doubts.set(keyOf(doubt), doubt);
    cursor = page.cursor;
  }
  return [...doubts.values()].sort((a, b) => b.worth - a.worth).slice(0, LENGTH);
}

export function stake({ kind, sizes: [a, b] }) {
  return `${kind === "weak-link" ? "Could split into" : "Could join"} ${number(a)} + ${number(b)} records`;
}

const goTo = (at) => queue.set({ ...queue.get(), at: Math.max(0, Math.min(at, queue.get().doubts.length)) });

// Returns its place, or -1 if the queue has been filled anew since.
function mark(doubt, answer) {
  const place = queue.get()?.doubts.findIndex((each) => keyOf(each) === keyOf(doubt)) ?? -1;
  if (place >= 0) queue.set({ ...queue.get(), doubts: queue.get().doubts.with(place, { ...doubt, answer }) });
  return place;
}

async function answer(doubt, { verdict, act }) {
  const onVoid = (how) => {
    const place = mark(doubt, doubt.answer);
    if (place >= 0 && how === "undone") goTo(place);
  };
  const id = await act({ onVoid });
  if (id && mark(doubt, { id, verdict }) === queue.get()?.at) goTo(queue.get().at + 1);
}

const verdictOf = ({ answer }) => answer && !withdrawn.get().includes(answer.id) && answer.verdict;

// Buttons that also answer to their keys. A key does just what the button that is on the screen does.
function Keys({ buttons }) {
  const box = useRef();
  useLayoutEffect(() => {
    const onKey = (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest("input"))
        return;
      [...box.current.children]
        .find((button) => button.ariaKeyShortcuts === event.key.toLowerCase())
        ?.click();
    };
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
  const button = ({ key, text, tone, act, isOff }) => html`
    <${Button} key=${key} class=${tone} act=${act} isOff=${isOff} aria-keyshortcuts=${key}>
      ${text}<kbd aria-hidden="true">${key}</kbd>
    <//>
  `;
  return html`<div class="buttons" ref=${box}>${buttons.map(button)}</div>`;
}

function Question({ doubt }) {
  const explained = useExplained(doubt.records);
  const isOff = useIsPending(doubt.records);
  const button = (action) => ({
    ...action,
    isOff: isOff || !explained.isFresh,
    act: () => answer(doubt, action),
  });
  const answers = html`<${Keys} buttons=${explained.value ? actionsOn(explained.value).map(button) : []} />`;
  return html`
    <${Card} title="Are these the same?" aside=${answers}>
      <${Loaded} from=${explained}>${(account) => html`<${Why} account=${account} isFresh=${explained.isFresh} />`}<//>
    <//>
  `;
}

function List({ doubts, at }) {
  const list = useRef();
  useEffect(() => {
    const { children, clientHeight } = list.current;
    if (children[at]) list.current.scrollTop = children[at].offsetTop - clientHeight / 3;
  }, [at]);
  // J and K move through it, so only one item lies in the way of Tab.
  const item = (doubt, place) => html`
    <li key=${keyOf(doubt)}>
      <${Button} act=${() => goTo(place)} aria-current=${place === at}
        tabindex=${place === Math.min(at, doubts.length - 1) ? 0 : -1}>
        <span class="grow"><bdi>${nameOf(doubt)}</bdi><small>${stake(doubt)}</small></span>
        ${verdictOf(doubt) && html`<${Verdict} verdict=${verdictOf(doubt)} />`}
      <//>
    </li>
  `;
  return html`<ol class="plain queue" ref=${list}>${doubts.map(item)}</ol>`;
}

function Queue({ doubts, at }) {
  withdrawn.use();
  const answered = doubts.filter(verdictOf).length;
  const last = attempts.use().findLast((each) => each.onVoid && canBeUndone(each)); // of those made here
  const isBusy = attempts.get().some(isOpen);
  const moves = [
    { key: "k", text: "Back", act: () => goTo(at - 1), isOff: at === 0 },
    { key: "j", text: "Next", act: () => goTo(at + 1), isOff: at === doubts.length },
    { key: "u", text: "Undo", act: () => undo(last), isOff: !last || isBusy },
  ];
  const end = html`
    <${Card} title="That is the end of the queue">
      <p>You answered ${number(answered)} of ${plural(doubts.length, "pair")}.</p>
      <${Button} class="primary" act=${() => queue.set(null)}>Look for more<//>
    <//>
  `;
  return html`
    <div class="columns narrow">
      <${Card} title="Queue" aside=${html`<span class="quiet">${answered} of ${doubts.length} answered</span>`}>
        <${Keys} buttons=${moves} /><${List} doubts=${doubts} at=${at} />
      <//>
      ${at < doubts.length ? html`<${Question} key=${keyOf(doubts[at])} doubt=${doubts[at]} />` : end}
    </div>
  `;
}

function Filling() {
  const doubts = useLoaded("doubts", fill);
  useEffect(() => {
    if (doubts.value?.length) queue.set({ doubts: doubts.value, at: 0 });
  }, [doubts.value]);
  return html`<${Loaded} from=${doubts}>${(found) => !found.length && html`<${Empty}>Nothing is in doubt.<//>`}<//>`;
}

export function ReviewPage() {
  const held = queue.use();
  return html`<${Heading} title="Review" />${held ? html`<${Queue} ...${held} />` : html`<${Filling} />`}`;
}
