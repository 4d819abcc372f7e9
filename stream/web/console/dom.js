// Builds elements. Text always goes in as text, so no value of a record can become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 0 });
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const signed = (value) => `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;

export const address = (page, parameters) => `#/${page}?${new URLSearchParams(parameters)}`;
export const entityLink = (id) => html("a", { class: "id", href: address("entity", { id }) }, id);
export const recordLink = (record) =>
  html("a", { class: "id", title: record, href: address("entity", { record }) }, record);

export const badge = (text, tone = "") => html("span", { class: `badge ${tone}` }, text);
export const empty = (text) => html("p", { class: "empty" }, text);
export const value = (text) =>
  html("div", { class: "value", dir: "auto", title: text?.length > 60 && text }, text);

export const card = (title, aside, ...body) =>
  html("section", { class: "card" }, html("div", { class: "heading" }, html("h2", {}, title), aside), body);

export const table = (header, rows, kind = "") =>
  html(
    "div",
    { class: "scroll" },
    html(
      "table",
      { class: kind },
      html(
        "thead",
        {},
        html(
          "tr",
          {},
          header.map((cell) => html("th", { scope: "col" }, cell)),
        ),
      ),
      html(
        "tbody",
        {},
        rows.map((row) =>
          html(
            "tr",
            {},
            row.map((cell) => html("td", {}, cell)),
          ),
        ),
      ),
    ),
  );

export function toast(text, tone = "") {
  const box = document.getElementById("toast");
  box.replaceChildren(html("div", { class: tone, onanimationend: (event) => event.target.remove() }, text));
}
