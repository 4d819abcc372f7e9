// Why two records are where they are: a sentence, their values side by side, and on request the arithmetic.

import { Decisions } from "./decision.js";
import { Badge, EntityLink, html, plural, RecordLink, signed, Table, Unseen, Value } from "./ui.js";

const TERMS = {
  "(prior)": [
    "Before any evidence",
    "Each weight sets being the same against the likeliest other case: strangers, or relatives",
  ],
  "(text)": ["All text together", "How alike the two are when each is read as one text"],
};
const [STRONG, SLIGHT] = [5, 0.5]; // bits

const percent = (chance) =>
  chance > 0.999
    ? "over 99.9%"
    : chance < 0.001
      ? "under 0.1%"
      : `${(100 * chance).toFixed(chance > 0.99 || chance < 0.01 ? 1 : 0)}%`;

function Effect({ part, account: { scale, probability } }) {
  if (part.similarity === null) return html`<small>Missing</small>`;
  if (probability === null)
    return html`<small>${part.similarity === 1 ? "Equal" : `${Math.round(100 * part.similarity)}% alike`}</small>`;
  const bits = part.evidence / scale;
  if (Math.abs(bits) < SLIGHT) return html`<small>Says little</small>`;
  const text =
    Math.abs(bits) >= STRONG
      ? bits > 0
        ? "Strongly for"
        : "Strongly against"
      : bits > 0
        ? "For"
        : "Against";
  return html`<${Badge} tone=${bits > 0 ? "good" : "bad"}>${text}<//>`;
}

// Fields that were read from one column, as the parts of a whole name are, share a row.
function byColumn(fields, entered) {
  const shown = fields.filter(({ field }) => entered.some((side) => side.get(field)));
  const whole = ({ field }) => JSON.stringify(entered.map((side) => side.get(field)));
  const groups = Map.groupBy(shown, (part) => (/\s/.test(whole(part)) ? whole(part) : part.field));
  return [...groups.values()].map((parts) => {
    const compared = parts.filter((part) => part.similarity !== null);
    const against = compared.filter((part) => part.evidence < 0); // one surname does not outweigh two given names
    return {
      fields: parts.map((part) => part.field),
      isEqual: compared.length > 0 && compared.every((part) => part.left === part.right),
      similarity: compared.length ? Math.min(...compared.map((part) => part.similarity)) : null,
      evidence: (against.length ? against : compared).reduce((sum, part) => sum + part.evidence, 0),
    };
  });
}

function Sides({ account }) {
  const maps = (sides) => sides.map((side) => new Map(Object.entries(side)));
  const [values, entered] = [maps(account.values), maps(account.entered)];
  const row = (names, sides, effect, isEqual = false) => {
    const texts = sides.map((side) => side.get(names[0]));
    const differ = !isEqual && texts.every(Boolean) && texts[0] !== texts[1];
    const cells = texts.map(
      (text) => html`<div class=${differ ? "differs" : ""}><${Value} text=${text} /></div>`,
    );
    const tone = names.some((name) => account.deciding.includes(name)) ? "deciding" : "";
    return { key: names[0], tone, cells: [names.join(", "), ...cells, effect] };
  };
  const read = entered.map((side) => account.fields.map(({ field }) => side.get(field)));
  const isRead = (name) => values.every((side, at) => !side.has(name) || read[at].includes(side.get(name)));
  const others = [...new Set(values.flatMap((side) => [...side.keys()]))].filter((name) => !isRead(name));
  const effect = (part) => html`<${Effect} part=${part} account=${account} />`;
  const rows = [
    ...byColumn(account.fields, entered).map((part) => row(part.fields, entered, effect(part), part.isEqual)),
    ...others.map((name) => row([name], values, html`<small>Not compared</small>`)),
  ];
  const header = [
    "Field",
    ...account.records.map((record) => html`<${RecordLink} record=${record} />`),
    "Evidence",
  ];
  return html`<${Table} kind="sides" label="The two records" header=${header} rows=${rows} />`;
}

// A waterfall: each bar begins where the one above it ended, and the dashed line is where a match begins.
function Arithmetic({ account: { fields, score, threshold, scale } }) {
  const parts = fields.filter((part) => part.weight);
  const ends = parts.reduce((sums, part) => [...sums, sums.at(-1) + part.weight], [0]);
  const [low, high] = [Math.min(...ends, threshold), Math.max(...ends, threshold)];
  const x = (weight) => 2 + (96 * (weight - low)) / (high - low || 1);
  const row = (name, note, from, to, tone) => ({
    cells: [
      html`${name}<small>${note}</small>`,
      html`
        <svg class="bar" aria-hidden="true">
          <rect class=${tone} x="${x(Math.min(from, to))}%"
            width="${Math.max(0.5, Math.abs(x(to) - x(from)))}%" y="4" height="12" rx="2" />
          <line x1="${x(threshold)}%" x2="${x(threshold)}%" y1="0" y2="20" />
        </svg>
      `,
      signed((to - from) / scale),
    ],
  });
  const rows = parts.map(({ field, weight }, at) => {
    const [name, note] = Object.hasOwn(TERMS, field) ? TERMS[field] : [field];
    return row(name, note, ends[at], ends[at + 1], weight < 0 ? "bad" : "good");
  });
  rows.push(row("Score", `A match from ${signed(threshold / scale)}`, 0, score, ""));
  const header = ["Term", html`<${Unseen}>Running total<//>`, "Weight"];
  return html`
    <details>
      <summary>How the score adds up</summary>
      <${Table} kind="weights" label="The weights" header=${header} rows=${rows} />
    </details>
  `;
}

export function Why({ account, isFresh }) {
  const {
    found,
    same_entity: together,
    entities,
    sizes,
    path,
    probability,
    outvoted_by: outvoters,
  } = account;
  const links = (records, between) =>
    records.map((record, at) => html`${at > 0 && between}<${RecordLink} record=${record} />`);
  const entity = (id, at) =>
    html`${at > 0 && " and "}<${EntityLink} id=${id} /> (${plural(sizes[at], "record")})`;
  const decisions =
    account.decisions.length > 0 && html`<${Decisions} decisions=${account.decisions} isOff=${!isFresh} />`;
  const chance = html`By their own values, the chance that they are the same is <b>${percent(probability ?? 0)}</b>.`;
  if (!found) return html`<p class="lead">${account.message}</p>${decisions}`;
  return html`
    <p class="lead">
      <${Badge} tone=${together ? "good" : "bad"}>${together ? "One entity" : "Two entities"}<//>
      ${" "}${account.message} ${probability !== null && chance}
    </p>
    <ul class="plain notes">
      <li>In ${entities.slice(0, together ? 1 : 2).map(entity)}</li>
      ${account.swapped && html`<li>In one of them the given name and the surname are swapped.</li>`}
      ${outvoters.length > 0 && html`<li>Outvoted by ${links(outvoters, ", ")}, which do not match the other.</li>`}
      ${path.length > 2 && html`<li>Joined through ${links(path, " → ")}</li>`}
    </ul>
    ${decisions}
    <${Sides} account=${account} />
    <${Arithmetic} account=${account} />
  `;
}
