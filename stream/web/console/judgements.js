// All that people have decided, the newest first.

import { get } from "./api.js";
import { ClearButton, Parties, Verdict } from "./decision.js";
import { Pages } from "./loading.js";
import {
  address,
  Button,
  Card,
  Empty,
  Heading,
  html,
  pairAddress,
  plural,
  SearchBox,
  Table,
  Unseen,
  when,
} from "./ui.js";

const PAGE = 50;

// One answer looks at only so many decisions, and under a filter it may find none among them.
async function load(filter, cursor) {
  const page = await get("decisions", { filter, cursor, limit: PAGE });
  return page.cursor && !page.decisions.length ? load(filter, page.cursor) : page;
}

export function JudgementsPage({ filter }) {
  const show = (pages, { more, isFresh }) => {
    const [decisions, { cursor }] = [pages.flatMap((page) => page.decisions), pages.at(-1)];
    if (!decisions.length)
      return html`<${Empty}>${filter ? "No judgement has those words." : "Nobody has overruled the matching yet."}<//>`;
    const row = (decision) => ({
      key: decision.id,
      cells: [
        html`<${Verdict} verdict=${decision.verdict} />`,
        html`<${Parties} decision=${decision} />`,
        when(decision.time),
        decision.by,
        html`
          <div class="buttons">
            <a href=${pairAddress(decision.records)}>Compare</a>
            <${ClearButton} decision=${decision} isOff=${!isFresh} />
          </div>
        `,
      ],
    });
    const header = ["Verdict", "Records", "When", "Who", html`<${Unseen}>Actions<//>`];
    return html`
      <${Card} title="${cursor ? "The newest " : ""}${plural(decisions.length, "judgement")}">
        <${Table} label="Judgements" header=${header} rows=${decisions.map(row)} />
        ${cursor && html`<${Button} act=${more} isOff=${!isFresh}>Show more<//>`}
      <//>
    `;
  };
  return html`
    <${Heading} title="Judgements" />
    <${SearchBox} label="Filter" button="Filter" text=${filter}
      addressOf=${(filter) => address("judgements", { filter })}
      placeholder="A name, a record, a verdict, or who decided" />
    <${Pages} name=${filter ?? ""} load=${(cursor) => load(filter, cursor)} show=${show} />
  `;
}
