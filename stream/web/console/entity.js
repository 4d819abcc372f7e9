// An entity: the record that was opened, all its records, why they are together, and its history.

import { takeOut } from "./actions.js";
import { get } from "./api.js";
import { useIsPending } from "./deciding.js";
import { Graph } from "./graph.js";
import { History } from "./history.js";
import { Loaded, useLoaded } from "./loading.js";
import { useExplained, WhyCard } from "./pair.js";
import { CompareButton } from "./tray.js";
import {
  address,
  Button,
  Card,
  Empty,
  Heading,
  html,
  number,
  pairAddress,
  plural,
  RecordLink,
  Table,
  Unseen,
  Value,
  Values,
} from "./ui.js";

function RecordButtons({ record, name, details: { first_members: members, size }, isFresh, isShort }) {
  const isOff = useIsPending([record]);
  const out = html`
    <${Button} class="different" isOff=${isOff || !isFresh} act=${() => takeOut(record, members)}
      aria-label=${isShort ? `Take out ${record}` : null}>${isShort ? "Take out" : "Take this record out"}<//>
  `;
  return html`<div class="buttons"><${CompareButton} record=${record} name=${name} />${size > 1 && out}</div>`;
}

function Opened({ details, isFresh }) {
  const { record, name, values } = details.opened;
  const buttons = html`<${RecordButtons} ...${{ record, name, details, isFresh }} />`;
  return html`
    <${Card} title="The record ${record}" aside=${buttons}><${Values} values=${Object.entries(values)} /><//>
  `;
}

function Records({ details, isFresh, here }) {
  const { size, start, previous, cursor, opened } = details;
  const records = Object.entries(details.records).map(([record, values]) => [
    record,
    new Map(Object.entries(values)),
  ]);
  const golden = new Map(
    Object.entries(details.golden).map(([column, { value }]) => [column, [value].flat().join("; ")]),
  );
  const columns = [...new Set(records.flatMap(([, values]) => [...values.keys()]))];
  const cell = (text, column) => {
    const differs = text && golden.has(column) && !golden.get(column).startsWith(text.replace(/…$/, ""));
    return text && html`<div class=${differs ? "differs" : ""}><${Value} text=${text} /></div>`;
  };
  const rows = records.map(([record, values]) => ({
    key: record,
    tone: record === opened?.record ? "chosen" : "",
    cells: [
      html`<${RecordLink} record=${record} />`,
      ...columns.map((column) => cell(values.get(column), column)),
      html`<${RecordButtons} ...${{ record, details, isFresh }} isShort />`,
    ],
  }));
  const best = {
    key: "",
    tone: "golden",
    cells: ["Golden record", ...columns.map((column) => cell(golden.get(column))), ""],
  };
  const paging = html`
    <nav class="paging" aria-label="Pages of records">
      ${start > 0 && html`<a href=${here({ cursor: previous })}>Previous</a>`}
      <span class="quiet">${number(start + 1)} to ${number(start + rows.length)} of ${number(size)}</span>
      ${cursor && html`<a href=${here({ cursor })}>Next</a>`}
    </nav>
  `;
  return html`
    <${Card} title="Records" aside=${rows.length < size && paging}>
      <${Table} kind="stacked records" label="Its records" rows=${size > 1 ? [best, ...rows] : rows}
        header=${["Record", ...columns, html`<${Unseen}>Actions<//>`]} />
    <//>
  `;
}

// At first, the match that holds least firmly.
function firstPair({ entity, nodes, edges, records, threshold }) {
  const [weakest] = edges
    .filter(([, b, score]) => nodes[b].entity === entity && score !== null && score >= threshold)
    .sort((x, y) => x[2] - y[2]);
  const ends = weakest ?? (Object.keys(records).length < 2 && edges[0]);
  return ends ? ends.slice(0, 2).map((at) => nodes[at].records[0]) : Object.keys(records).slice(0, 2);
}

const Explained = ({ pair }) =>
  html`<${WhyCard} explained=${useExplained(pair)} aside=${html`<a href=${pairAddress(pair)}>Open this pair</a>`} />`;

function Entity({ details, isFresh, asked }) {
  const { entity, name, size, opened } = details;
  const here = (changes) => address("entity", { ...asked, ...changes });
  const pair = asked.left && asked.right ? [asked.left, asked.right] : firstPair(details);
  return html`
    <${Heading} title=${name || entity}>
      <span class="quiet">${plural(size, "record")}</span><span class="id">${entity}</span>
    <//>
    ${asked.id && asked.id !== entity && html`<p class="notice">The entity ${asked.id} was merged into this one.</p>`}
    ${opened && html`<${Opened} details=${details} isFresh=${isFresh} />`}
    <${Records} details=${details} isFresh=${isFresh} here=${here} />
    ${
      pair.length === 2 &&
      html`
      <div class="columns wide">
        <${Explained} pair=${pair} />
        <${Graph} details=${details} pair=${pair} addressOf=${([left, right]) => here({ left, right })} />
      </div>
    `
    }
    <${History} entity=${entity} events=${details.history} />
  `;
}

export function EntityPage(asked) {
  const [kind, name] = asked.id ? ["entities", asked.id] : ["records", asked.record ?? "-"];
  const loaded = useLoaded(JSON.stringify([kind, name, asked.cursor]), () =>
    get(`${kind}/${encodeURIComponent(name)}`, { details: true, cursor: asked.cursor }),
  );
  const absent = html`<${Empty}>There is no ${asked.id ? "entity" : "record"} ${name}.<//>`;
  const show = (details) =>
    details.found ? html`<${Entity} details=${details} isFresh=${loaded.isFresh} asked=${asked} />` : absent;
  return html`${loaded.value?.found || html`<${Heading} title=${name} />`}<${Loaded} from=${loaded}>${show}<//>`;
}
