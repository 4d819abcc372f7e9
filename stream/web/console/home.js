// The first page: one box to find anyone, and what most needs a look.

import { get, post } from "./api.js";
import { counts, Sparkline, useCondition } from "./health.js";
import { Loaded, Pages, useLoaded } from "./loading.js";
import { stake } from "./review.js";
import { CompareButton } from "./tray.js";
import {
  address,
  Badge,
  Button,
  Card,
  Empty,
  EntityLink,
  Heading,
  html,
  number,
  pairAddress,
  plural,
  RecordLink,
  SearchBox,
  Tile,
  Values,
} from "./ui.js";

const [PAGE, VALUES, LISTED] = [20, 9, 8];

function Result({ found: { entity, name, size, record, values, matched, exact } }) {
  const shown = Object.entries(values).filter(([column], at) => at < VALUES || matched.includes(column));
  return html`
    <li class="result">
      <div class="heading">
        <h3><${EntityLink} id=${entity} name=${name} /></h3>
        <span class="quiet grow">${plural(size, "record")}, found by <${RecordLink} record=${record} /></span>
        ${exact || html`<${Badge} tone="unsure">Near<//>`}
        <${CompareButton} record=${record} name=${name} />
      </div>
      <${Values} values=${shown} marked=${matched} />
    </li>
  `;
}

function Results({ text }) {
  const show = (pages, { more, isFresh }) => {
    const [matches, last] = [pages.flatMap((page) => page.matches), pages.at(-1)];
    if (!matches.length) return html`<${Empty}>Nothing like that was found. Try fewer words.<//>`;
    const total = `${last.more ? "Over " : ""}${plural(last.total, "entity", "entities")}`;
    const advice = last.more && ". Add a word to find fewer.";
    const aside = html`<span class="quiet">${number(matches.length)} shown${advice}</span>`;
    return html`
      <${Card} title=${total} aside=${aside}>
        <ol class="plain">${matches.map((found) => html`<${Result} key=${found.entity} found=${found} />`)}</ol>
        ${last.cursor && html`<${Button} act=${more} isOff=${!isFresh}>Show more<//>`}
      <//>
    `;
  };
  return html`<${Pages} name=${text} load=${(cursor) => post("find", { text, cursor, limit: PAGE })} show=${show} />`;
}

function Figures({ status: { records, entities, judgements, rates } }) {
  const [tone, condition] = useCondition();
  const duplicates = records ? (100 * (records - entities)) / records : 0;
  return html`
    <div class="tiles">
      <${Tile} label="Records" figure=${number(records)}>${plural(judgements, "pair")} judged<//>
      <${Tile} label="Entities" figure=${number(entities)}>${duplicates.toFixed(1)}% of records are duplicates<//>
      <${Tile} label="Changes a second" figure=${tone === "bad" ? "?" : number(rates.at(-1) ?? 0)}>
        ${tone === "bad" ? condition : html`<${Sparkline} rates=${rates} />`}
      <//>
    </div>
  `;
}

function Drift({ drift }) {
  const words = ({ kind, source, name }) =>
    ({
      "unknown-source": `The source “${source}” is new to the model`,
      "unknown-column": `The column “${name}” of “${source}” is unknown, and is not matched on`,
      "unfilled-field": `The field “${name}” of “${source}” is no longer filled`,
    })[kind];
  return html`
    <${Card} title="The data has drifted">
      <ul class="notice unsure">
        ${drift.map((each) => html`<li>${words(each)}: ${plural(each.records, "record")}.</li>`)}
      </ul>
      <p class="quiet">
        Duplicates among these may be missed. Mend the input, or if it is meant, run <code>onefold rebuild</code>.
      </p>
    <//>
  `;
}

function Audit() {
  const largest = useLoaded("largest", () => get("largest", { limit: LISTED }));
  const doubtful = useLoaded("doubtful", () => get("review", { limit: LISTED }));
  const list = (items, none) =>
    items.length ? html`<ol class="plain listed">${items}</ol>` : html`<${Empty}>${none}<//>`;
  const large = ({ entity, name, size }) =>
    html`
    <li>
      <span class="grow"><${EntityLink} id=${entity} name=${name} /></span>
      <small>${plural(size, "record")}</small>
    </li>
  `;
  const sampled = doubtful.value?.cursor && html`<small>In a sample of the entities</small>`;
  const doubt = (each) => html`
    <li>
      <span class="grow"><${EntityLink} id=${each.entities[0]} name=${each.names[0]} /></span>
      <a href=${pairAddress(each.records)}><small>${stake(each)}</small></a>
    </li>
  `;
  return html`
    <div class="columns">
      <${Card} title="The largest entities">
        <${Loaded} from=${largest}>${(found) => list(found.largest.map(large), "No entity has two records.")}<//>
      <//>
      <${Card} title="The most doubtful" aside=${sampled}>
        <${Loaded} from=${doubtful}>${(found) => list(found.doubts.map(doubt), "Nothing is in doubt.")}<//>
      <//>
    </div>
  `;
}

export function HomePage({ q }) {
  const status = counts.use();
  return html`
    <${Heading} title=${q ? `Search for ${q}` : "Find anyone"} />
    <${SearchBox} label="Search" button="Search" text=${q} addressOf=${(q) => address("", { q })}
      placeholder="A name, part of an email, a phone, a record or an entity id" autofocus=${!q} />
    ${
      q
        ? html`<${Results} text=${q} />`
        : html`
          ${status?.drift.length > 0 && html`<${Drift} drift=${status.drift} />`}
          ${status && html`<${Figures} status=${status} />`}
          <${Audit} />
        `
    }
  `;
}
