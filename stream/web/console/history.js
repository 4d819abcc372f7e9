// An entity's merges, splits and moves.

import { Card, Empty, EntityLink, html, number, plural, RecordLink, Table, when } from "./ui.js";

const NAMED = 3;
const HEADER = ["When", "What happened", "Because"];
const CAUSES = {
  insert: "A new record:",
  update: "An update of",
  delete: "The deletion of",
  same: "Judged the same:",
  different: "Judged different:",
  clear: "A judgement was cleared:",
  settle: "A repair that had been put off",
  rebuild: "A new model",
};

function what(entity, { kind, source, target, records }) {
  const count = plural(records, "record");
  if (kind === "merge") return html`<span class="id">${source}</span> merged in, with ${count}`;
  if (source === entity)
    return html`${count} ${kind === "split" ? "split off as" : "moved to"} <${EntityLink} id=${target} />`;
  return html`${count} ${kind === "split" ? "split from" : "moved in from"} <${EntityLink} id=${source} />`;
}

const why = ({ op, records }) => html`
  ${CAUSES[op]}${records.slice(0, NAMED).map((record) => html`${" "}<${RecordLink} record=${record} />`)}
  ${records.length > NAMED && ` and ${records.length - NAMED} more`}
`;

export function History({ entity, events }) {
  const row = (event) => ({
    cells: [
      when(event.time) ?? `Change ${number(event.change)}`,
      html`<div>${what(entity, event)}</div>`,
      html`<div>${why(event.cause)}</div>`,
    ],
  });
  return html`
    <${Card} title="History">
      ${
        events.length
          ? html`<${Table} label="Its history" header=${HEADER} rows=${events.map(row)} />`
          : html`<${Empty}>It has never merged or split.<//>`
      }
    <//>
  `;
}
