// An entity: its graph, any pair's weights, its records side by side, and its history.

import { explain, get } from "./api.js";
import {
  address,
  badge,
  card,
  empty,
  entityLink,
  html,
  number,
  plural,
  recordLink,
  table,
  value,
} from "./dom.js";
import { graph } from "./graph.js";
import { finding, verdictButtons, weights } from "./pair.js";

async function find(parameters) {
  const ask = (kind, name) =>
    get(`${kind}/${encodeURIComponent(name)}`, { details: true, cursor: parameters.get("cursor") });
  const [id, record] = ["id", "record"].map((key) => parameters.get(key) ?? parameters.get("name"));
  const byId = id && (await ask("entities", id));
  return byId?.found ? byId : record ? ask("records", record) : { found: false };
}

function recordsTable({ records, golden }, toggle) {
  const rows = Object.entries(records).map(([record, values]) => [record, new Map(Object.entries(values))]);
  const chosen = new Map(Object.entries(golden));
  const columns = new Set([...rows.flatMap(([, values]) => [...values.keys()])]);
  const boxes = rows.map(([record]) =>
    html("input", { type: "checkbox", value: record, onchange: () => toggle(record) }),
  );
  const header = [
    "",
    "Golden record",
    ...boxes.map((box) => html("label", { class: "id", title: box.value }, box, box.value)),
  ];
  const body = [...columns].map((name) => {
    const text = [chosen.get(name)?.value ?? ""].flat().join("; ");
    const from = [chosen.get(name)?.record ?? []].flat();
    const cell = (shown) =>
      html(
        "div",
        { class: shown && text && !text.startsWith(shown.replace(/…$/, "")) && "differs" },
        value(shown),
      );
    return [
      name,
      [value(text), html("small", { class: "id" }, from.slice(0, 3).join(", "))],
      ...rows.map(([, values]) => cell(values.get(name))),
    ];
  });
  return { element: table(header, body, "records"), boxes };
}

function history({ entity, history }) {
  const what = ({ kind, source, target, records }) => {
    const count = plural(records, "record");
    if (kind === "merge") return [html("span", { class: "id" }, source), ` merged in, with ${count}`];
    if (source === entity)
      return [`${count} ${kind === "split" ? "split off as" : "moved to"} `, entityLink(target)];
    return [`${count} ${kind === "split" ? "split from" : "moved in from"} `, entityLink(source)];
  };
  const why = ({ op, records }) => {
    const lead = {
      same: "Judged the same:",
      different: "Judged different:",
      clear: "Judgement cleared:",
      settle: "A deferred repair",
    }[op];
    return [
      lead ?? `${op[0].toUpperCase()}${op.slice(1)} of`,
      records.map((record) => [" ", recordLink(record)]),
    ];
  };
  if (!history.length) return empty("It has never merged or split.");
  return table(
    ["Change", "", "What happened", "Because"],
    history.map((event) => [number(event.change), badge(event.kind), what(event), why(event.cause)]),
  );
}

// At first, the match that holds least firmly.
function firstPair({ entity, nodes, edges, records, threshold }) {
  const [weakest] = edges
    .filter(([, b, score]) => nodes[b].entity === entity && score != null && score >= threshold)
    .sort((x, y) => x[2] - y[2]);
  const ends = weakest ?? (Object.keys(records).length < 2 && edges[0]);
  return ends ? ends.slice(0, 2).map((at) => nodes[at].records[0]) : Object.keys(records).slice(0, 2);
}

export async function entityPage(parameters, { reload }) {
  const details = await find(parameters);
  if (!details.found) return empty("There is no such record or entity.");
  const panel = html("div", { class: "pair" });
  let pair = [];

  async function choose(records) {
    pair = records;
    drawn.highlight(pair);
    for (const box of listed.boxes) box.checked = pair.includes(box.value);
    const account = pair.length === 2 && (await explain(pair));
    if (pair !== records) return;
    panel.replaceChildren(
      account
        ? card("Why", verdictButtons(account, reload), finding(account), account.found && weights(account))
        : card("Why", null, empty("Choose an edge, or two records.")),
    );
  }
  const toggle = (record) =>
    choose(pair.includes(record) ? pair.filter((other) => other !== record) : [...pair.slice(-1), record]);
  const onNode = (node) =>
    node.entity === details.entity
      ? toggle(node.records[0])
      : (location.hash = address("entity", { id: node.entity }));
  const drawn = graph(details, { onEdge: choose, onNode });
  const listed = recordsTable(details, toggle);
  await choose(firstPair(details));

  const shown = Object.keys(details.records).length;
  const paging =
    shown < details.size &&
    html(
      "span",
      { class: "quiet" },
      `${shown} of ${number(details.size)}`,
      parameters.has("cursor") && [
        " · ",
        html("a", { href: address("entity", { id: details.entity }) }, "First"),
      ],
      details.cursor && [
        " · ",
        html("a", { href: address("entity", { id: details.entity, cursor: details.cursor }) }, "Next"),
      ],
    );
  const legend = [
    ["match", "Match"],
    ["weak", "Possible"],
    ["barred", "Kept apart"],
    ["outside", "Other entity"],
  ];
  return [
    html(
      "div",
      { class: "title" },
      html("h1", { class: "id" }, details.entity),
      html("span", { class: "quiet" }, plural(details.size, "record")),
    ),
    html(
      "div",
      { class: "columns" },
      card(
        paging ? `Graph of these ${shown}` : "Graph",
        html(
          "div",
          { class: "legend" },
          legend.map(([kind, text]) => html("span", { class: kind }, text)),
        ),
        drawn.element,
      ),
      panel,
    ),
    card("Records", paging, listed.element),
    card("History", null, history(details)),
  ];
}
