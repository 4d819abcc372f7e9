// Two records: why they are where they are, and the buttons that overrule it.

import { judge } from "./api.js";
import { badge, entityLink, html, recordLink, signed, svg, table, toast, value } from "./dom.js";

// A waterfall: each bar begins where the one above it ended, and the dashed line is where a match begins.
export function weights({ records, fields, score, threshold, scale }) {
  const parts = fields.filter((part) => part.weight || part.left || part.right);
  const ends = parts.reduce((sums, part) => [...sums, sums.at(-1) + part.weight], [0]);
  const [low, high] = [Math.min(...ends, threshold), Math.max(...ends, threshold)];
  const x = (weight) => 2 + (96 * (weight - low)) / (high - low || 1);
  const bar = (from, to, tone) =>
    svg(
      "svg",
      { class: "bar", "aria-hidden": true },
      from !== to &&
        svg("rect", {
          class: tone,
          x: `${x(Math.min(from, to))}%`,
          width: `${Math.max(0.5, Math.abs(x(to) - x(from)))}%`,
          y: "22%",
          height: "56%",
          rx: 2,
        }),
      svg("line", { x1: `${x(threshold)}%`, x2: `${x(threshold)}%`, y1: 0, y2: "100%" }),
    );
  const rows = parts.map((part, at) => [
    part.field,
    value(part.left),
    value(part.right),
    part.similarity?.toFixed(2),
    bar(ends[at], ends[at + 1], part.weight < 0 ? "bad" : "good"),
    part.weight || part.similarity != null ? signed(part.weight / scale) : "",
  ]);
  rows.push([
    "Score",
    html("span", { class: "quiet" }, `A match from ${signed(threshold / scale)}`),
    "",
    "",
    bar(0, score, "total"),
    signed(score / scale),
  ]);
  return table(["Field", ...records, "Alike", "", "Weight"], rows, "weights");
}

export function sideBySide({ records, values: [left, right] }) {
  const [ours, theirs] = [new Map(Object.entries(left)), new Map(Object.entries(right))];
  const rows = [...new Set([...ours.keys(), ...theirs.keys()])].map((name) => {
    const differ = ours.has(name) && theirs.has(name) && ours.get(name) !== theirs.get(name);
    return [
      name,
      ...[ours, theirs].map((side) => html("div", { class: differ && "differs" }, value(side.get(name)))),
    ];
  });
  return table(["", ...records.map(recordLink)], rows, "sides");
}

export function finding(account) {
  const { same_entity: together, entities, path } = account;
  return html(
    "div",
    { class: "finding" },
    account.found && badge(together ? "One entity" : "Two entities", together ? "good" : "bad"),
    html("span", { class: "grow" }, account.message),
    !together && entities.filter(Boolean).map(entityLink),
    path.length > 2 &&
      html(
        "div",
        { class: "path" },
        path.map((record, at) => [at > 0 && " → ", recordLink(record)]),
      ),
  );
}

export const outcome = ({ records, found, same_entity }) =>
  `${records.join(" and ")} ${found ? `are now ${same_entity ? "one entity" : "two entities"}` : "were judged"}.`;

export function verdictButtons(account, done) {
  const button = (verdict, text) => {
    const onclick = async () => {
      toast(outcome(await judge(account.records, verdict)));
      done();
    };
    return html("button", { class: verdict, onclick }, text);
  };
  const buttons = account.judged
    ? button("clear", "Clear the judgement")
    : [button("same", "Same"), button("different", "Different")];
  return html("div", { class: "buttons" }, buttons);
}
