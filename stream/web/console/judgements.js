// The list of judgements, and the page of any one pair.

import { explain, get } from "./api.js";
import { address, badge, card, empty, html, recordLink, table } from "./dom.js";
import { finding, sideBySide, verdictButtons, weights } from "./pair.js";

export async function judgementsPage(parameters, { reload }) {
  const { judgements, cursor } = await get("judgements", { limit: 100, cursor: parameters.get("cursor") });
  const row = ({ records, verdict }) => [
    ...records.map(recordLink),
    badge(verdict, verdict === "same" ? "good" : "bad"),
    html("a", { href: address("pair", { left: records[0], right: records[1] }) }, "Compare"),
    verdictButtons({ records, judged: verdict }, reload),
  ];
  const compare = (event) => {
    event.preventDefault();
    location.hash = address("pair", new FormData(event.target));
  };
  const input = (name, label) =>
    html("label", {}, label, html("input", { name, required: true, placeholder: "source:id" }));
  return [
    card(
      "Compare any two records",
      null,
      html(
        "form",
        { class: "fields", onsubmit: compare },
        input("left", "One record"),
        input("right", "Another"),
        html("button", { class: "primary" }, "Compare"),
      ),
    ),
    card(
      "Judgements",
      cursor && html("a", { href: address("judgements", { cursor }) }, "Next"),
      judgements.length
        ? table(["Record", "Record", "Verdict", "", ""], judgements.map(row))
        : empty("Nobody has overruled the matching yet."),
    ),
  ];
}

export async function pairPage(parameters, { reload }) {
  const account = await explain([parameters.get("left"), parameters.get("right")]);
  return [
    card("Two records", verdictButtons(account, reload), finding(account), sideBySide(account)),
    account.found && card("Weights", null, weights(account)),
  ];
}
