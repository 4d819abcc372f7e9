// Any two records, with what can be decided about them.

import { Actions } from "./actions.js";
import { explain } from "./api.js";
import { Loaded, useLoaded } from "./loading.js";
import { Card, Empty, Heading, html } from "./ui.js";
import { Why } from "./why.js";

export const useExplained = (pair) => useLoaded(JSON.stringify(pair), () => explain(pair));

export function WhyCard({ explained, aside }) {
  const show = (account) => html`
    <${Why} account=${account} isFresh=${explained.isFresh} />
    <${Actions} key=${JSON.stringify(account.records)} account=${account} isFresh=${explained.isFresh} />
  `;
  return html`<${Card} title="Why" aside=${aside}><${Loaded} from=${explained}>${show}<//><//>`;
}

function Pair({ pair }) {
  const explained = useExplained(pair);
  const names = pair.map((record, at) => explained.value?.names[at] || record);
  return html`<${Heading} title=${names.join(" and ")} /><${WhyCard} explained=${explained} />`;
}

export const PairPage = ({ left, right }) =>
  left && right
    ? html`<${Pair} pair=${[left, right]} />`
    : html`<${Heading} title="Two records" /><${Empty}>Press Compare on two records, in a search or an entity.<//>`;
