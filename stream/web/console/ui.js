// What all pages are built from. Text always goes in as text, so no value of a record can become markup.

import { encoded } from "./api.js";
import { useEffect } from "./vendor/hooks.js";
import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 0 });
export const plural = (count, one, many = `${one}s`) => `${number(count)} ${count === 1 ? one : many}`;
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}${text.endsWith(".") ? "" : "."}`;
export const when = (time) =>
  time && new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

export const address = (page, parameters = {}) => `#/${page}?${encoded(parameters)}`;
export const pairAddress = ([left, right]) => address("pair", { left, right });

export const EntityLink = ({ id, name }) =>
  html`<a class=${name ? "" : "id"} href=${address("entity", { id })}><bdi>${name || id}</bdi></a>`;

export const RecordLink = ({ record }) =>
  html`<a class="id" href=${address("entity", { record })}>${record}</a>`;

export const Badge = ({ tone = "", children }) => html`<span class="badge ${tone}">${children}</span>`;
export const Empty = ({ children }) => html`<p class="empty">${children}</p>`;
export const Value = ({ text }) => html`<div class="value" dir="auto">${text}</div>`;
export const Values = ({ values, marked = [] }) => html`
  <dl>
    ${values.map(([column, text]) => {
      const shown = marked.includes(column) ? html`<mark>${text}</mark>` : text;
      return html`<div><dt>${column}</dt><dd><${Value} text=${shown} /></dd></div>`;
    })}
  </dl>
`;
export const Unseen = ({ children }) => html`<span class="unseen">${children}</span>`;

// The second click of a double click does nothing: by then something else may lie under the pointer.
// One that is off keeps the focus, which a disabled one would lose.
export function Button({ act, isOff = false, children, ...more }) {
  const onClick = (event) => isOff || event.detail > 1 || act();
  const onKeyDown = (event) => event.repeat && event.key === "Enter" && event.preventDefault();
  return html`<button type="button" aria-disabled=${isOff} ...${{ onClick, onKeyDown, ...more }}>${children}</button>`;
}

export function Heading({ title, children }) {
  useEffect(() => {
    document.title = `${title} · Onefold`;
  }, [title]);
  return html`<div class="title"><h1 dir="auto">${title}</h1>${children}</div>`;
}

export const Card = ({ title, aside, children }) => html`
  <section class="card">
    <div class="heading"><h2>${title}</h2>${aside}</div>
    ${children}
  </section>
`;

export const Tile = ({ label, figure, children }) =>
  html`<div class="tile"><span>${label}</span><strong>${figure}</strong><small>${children}</small></div>`;

// On a narrow screen each row of a "stacked" table becomes a list, in which a cell shows its column's name.
export function Table({ label, header, rows, kind = "stacked" }) {
  const cell = (content, at) =>
    html`<td data-label=${typeof header[at] === "string" ? header[at] : ""}>${content}</td>`;
  return html`
    <div class="scroll" role="region" aria-label=${label} tabindex="0">
      <table class=${kind}>
        <thead><tr>${header.map((name) => html`<th scope="col">${name}</th>`)}</tr></thead>
        <tbody>
          ${rows.map(({ key, tone, cells }) => html`<tr key=${key} class=${tone}>${cells.map(cell)}</tr>`)}
        </tbody>
      </table>
    </div>
  `;
}

// A box whose text goes into the address when it is sent.
export function SearchBox({ label, placeholder, text, button, addressOf, autofocus }) {
  const onSubmit = (event) => {
    event.preventDefault();
    location.hash = addressOf(new FormData(event.target).get("text").trim() || null);
  };
  return html`
    <form class="search" role="search" onSubmit=${onSubmit}>
      <input key=${text} name="text" type="search" dir="auto" autocomplete="off" maxlength="1000" autofocus=${autofocus}
        aria-label=${label} placeholder=${placeholder} defaultValue=${text ?? ""} />
      <button class="primary">${button}</button>
    </form>
  `;
}
