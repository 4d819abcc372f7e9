// At the foot of every page: the record that is picked for a comparison, and how the latest decisions fare.

import { attempts, canBeUndone, change, isOpen, retry, undo } from "./deciding.js";
import { Decisions } from "./decision.js";
import { stored } from "./state.js";
import { Badge, Button, html, pairAddress, sentence } from "./ui.js";

const picked = stored(sessionStorage, "picked", null);

// The first record that is picked waits in the tray, and the second opens the two side by side.
export function CompareButton({ record, name }) {
  const other = picked.use();
  const isPicked = other?.record === record;
  const act = () => {
    picked.set(other ? null : { record, name });
    if (other && !isPicked) location.hash = pairAddress([other.record, record]);
  };
  return html`<${Button} act=${act} aria-pressed=${isPicked} aria-label="Compare ${record}">Compare<//>`;
}

const STATES = {
  sending: ["Sending", ""],
  unconfirmed: ["Not confirmed", "unsure", "Trying again. Keep this tab open."],
  waiting: ["Waiting", "unsure", "It is sent, and will be applied after the changes before it."],
  applied: ["Done", "good"],
  refused: ["Refused", "bad"],
};

function Attempt({ attempt }) {
  const { key, state, label, result, conflicts } = attempt;
  const [word, tone, note] = STATES[state];
  const isContradicted = state === "refused" && conflicts.length > 0;
  const cleared = ({ id }) =>
    change(key, { conflicts: conflicts.filter((each) => each.id !== id), result: "" });
  const said = isContradicted ? "It contradicts these earlier decisions." : (note ?? result);
  return html`
    <li>
      <${Badge} tone=${tone}>${word}<//>
      <span class="grow"><b dir="auto">${sentence(label)}</b> ${said && sentence(said)}</span>
      ${canBeUndone(attempt) && html`<${Button} act=${() => undo(attempt)}>Undo<//>`}
      ${state === "refused" && result === "" && html`<${Button} act=${() => retry(attempt)}>Try again<//>`}
      ${isOpen(attempt) || html`<${Button} act=${() => change(key, { isDismissed: true })}>Dismiss<//>`}
      ${isContradicted && html`<${Decisions} decisions=${conflicts} onCleared=${cleared} />`}
    </li>
  `;
}

export function Tray() {
  const [all, chosen] = [attempts.use(), picked.use()];
  const last = all.findLast(({ state }) => state === "applied");
  const shown = all.filter(
    (each) => !each.isDismissed && (isOpen(each) || each.state === "refused" || each === last),
  );
  const choosing = html`
    <li>
      <span class="grow">
        Press Compare on another record, to set it beside <b>${chosen?.name} ${chosen?.record}</b>.
      </span>
      <${Button} act=${() => picked.set(null)}>Cancel<//>
    </li>
  `;
  return html`
    <aside id="tray" aria-label="Your latest decisions" aria-live="polite">
      <ul class="plain">
        ${chosen && choosing} ${shown.map((attempt) => html`<${Attempt} key=${attempt.key} attempt=${attempt} />`)}
      </ul>
    </aside>
  `;
}
