// A decision that stands, in words, with the button that clears it.

import { clear, useIsPending } from "./deciding.js";
import { Badge, Button, html, plural, RecordLink, when } from "./ui.js";

const VERDICTS = {
  same: ["Same", "good"],
  different: ["Different", "bad"],
  join: ["Joined", "good"],
  "take-out": ["Taken out", "bad"],
};

export const Verdict = ({ verdict }) =>
  html`<${Badge} tone=${VERDICTS[verdict][1]}>${VERDICTS[verdict][0]}<//>`;

export function wordsFor({ records, names, verdict }) {
  const [first, second] = [0, 1].map((at) => names[at] || records[at]);
  if (verdict === "take-out") return `${first} taken out from ${plural(records.length - 1, "record")}`;
  if (verdict === "join") return `${first} and ${plural(records.length - 1, "other record")} joined`;
  return `${first} and ${second} judged ${verdict === "same" ? "the same" : verdict}`;
}

export function Parties({ decision: { records, names, verdict } }) {
  const party = (name, at) => html`
    <div>
      ${verdict === "take-out" && at === 1 && "from "}<bdi>${name}</bdi>${" "}
      ${
        name === null
          ? html`<span class="id">${records[at]}</span> <small>(no such record)</small>`
          : html`<${RecordLink} record=${records[at]} />`
      }
    </div>
  `;
  const more = records.length - names.length;
  return html`<div>${names.map(party)}${more > 0 && html`<small>and ${plural(more, "more record")}</small>`}</div>`;
}

export function ClearButton({ decision, isOff, then = () => {} }) {
  const [words, isPending] = [wordsFor(decision), useIsPending(decision.records)];
  const act = async () => (await clear(decision, words)) && then();
  return html`<${Button} act=${act} isOff=${isOff || isPending} aria-label="Clear: ${words}">Clear<//>`;
}

export const Decisions = ({ decisions, isOff, onCleared }) => html`
  <ul class="plain decisions">
    ${decisions.map(
      (decision) => html`
        <li key=${decision.id}>
          <${Verdict} verdict=${decision.verdict} />
          <div class="grow"><${Parties} decision=${decision} /></div>
          <small>${[decision.by, when(decision.time)].filter(Boolean).join(", ")}</small>
          <${ClearButton} decision=${decision} isOff=${isOff} then=${() => onCleared?.(decision)} />
        </li>
      `,
    )}
  </ul>
`;
