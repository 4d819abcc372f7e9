// The first page: the counts, and a search by some fields.

import { get, post } from "./api.js";
import { address, badge, card, empty, html, plural, signed, value } from "./dom.js";
import { weights } from "./pair.js";
import { tiles } from "./status.js";

const VERDICTS = {
  match: ["Would match", "good"],
  possible: ["Possible match", "unsure"],
  "non-match": ["Alike"],
  vetoed: ["Vetoed", "bad"],
};

function result(match, { threshold, scale }) {
  const values = Object.entries(match.values).slice(0, 8);
  return html(
    "li",
    { class: "result" },
    html(
      "div",
      { class: "heading" },
      html("a", { class: "id", href: address("entity", { id: match.entity }) }, match.entity),
      html(
        "span",
        { class: "quiet grow" },
        `${plural(match.size, "record")}; the closest is ${match.record}`,
      ),
      badge(...VERDICTS[match.verdict]),
    ),
    html(
      "dl",
      {},
      values.map(([name, text]) => html("div", {}, html("dt", {}, name), html("dd", {}, value(text)))),
    ),
    html(
      "details",
      {},
      html("summary", {}, `Score ${signed(match.score / scale)}`),
      weights({ ...match, threshold, scale, records: ["Your search", match.record] }),
    ),
  );
}

async function results(fields) {
  const found = await post("search", { fields, limit: 20 }).catch((error) => ({ error }));
  if (found.error) return empty(found.error.message);
  if (!found.matches.length)
    return empty("Nothing like that was found. In a large dataset, try more fields, or whole values.");
  return card(
    "Entities",
    null,
    html(
      "ol",
      { class: "plain" },
      found.matches.map((match) => result(match, found)),
    ),
  );
}

function form(kind, onsubmit, ...children) {
  const submit = (event) => {
    event.preventDefault();
    onsubmit([...new FormData(event.target)].filter(([, text]) => text.trim()));
  };
  return html("form", { class: kind, onsubmit: submit }, children);
}

export async function searchPage(parameters) {
  const { fields } = await get("status");
  const inputs = fields.map((name) =>
    html(
      "label",
      {},
      name,
      html("input", { name, value: parameters.get(name), autocomplete: "off", dir: "auto" }),
    ),
  );
  const open = ([[, name] = []]) => name && (location.hash = address("entity", { name: name.trim() }));
  return [
    tiles,
    card(
      "Search by any fields",
      form(
        "jump",
        open,
        html("input", {
          name: "name",
          placeholder: "Open source:id, or an entity id",
          "aria-label": "Open a record or an entity",
        }),
      ),
      form(
        "fields",
        (given) => (location.hash = address("", given)),
        inputs,
        html("button", { class: "primary" }, "Search"),
      ),
    ),
    parameters.size > 0 && (await results(Object.fromEntries(parameters))),
  ];
}
