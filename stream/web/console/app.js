// The frame, and the page that the address names.

import { EntityPage } from "./entity.js";
import { Light, watch } from "./health.js";
import { HomePage } from "./home.js";
import { JudgementsPage } from "./judgements.js";
import { LevelsPage } from "./levels.js";
import { PairPage } from "./pair.js";
import { ReviewPage } from "./review.js";
import { shared, steward } from "./state.js";
import { Tray } from "./tray.js";
import { Button, html } from "./ui.js";
import { render } from "./vendor/preact.js";

const PAGES = new Map([
  ["", [HomePage, "Search"]],
  ["review", [ReviewPage, "Review"]],
  ["judgements", [JudgementsPage, "Judgements"]],
  ["levels", [LevelsPage, "Service levels"]],
  ["entity", [EntityPage]],
  ["pair", [PairPage]],
]);
const PARAMETERS = ["q", "id", "record", "cursor", "left", "right", "filter"];

function read() {
  const [, name = "", query = ""] = location.hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  const given = [...new URLSearchParams(query)].filter(([key, value]) => PARAMETERS.includes(key) && value);
  return { name: PAGES.has(name) ? name : "", parameters: Object.fromEntries(given) };
}

const place = shared(read());
const toContent = () => document.querySelector("main").focus({ preventScroll: true });

// On another page the keyboard starts at the top of the content. Within one, as for another pair, it stays.
addEventListener("hashchange", () => {
  const subject = ({ name, parameters: { id, record } }) => JSON.stringify([name, id, record]);
  const isAnother = subject(read()) !== subject(place.get());
  place.set(read());
  if (isAnother) {
    scrollTo(0, 0);
    toContent();
  }
});

function App() {
  const { name, parameters } = place.use();
  const link = ([page, [, text]]) =>
    text && html`<a href="#/${page}" aria-current=${page === name ? "page" : null}>${text}</a>`;
  return html`
    <header>
      <${Button} class="skip" act=${toContent}>Skip to the content<//>
      <a class="brand" href="#/"><img src="console/icon.svg" alt="" />Onefold</a>
      <nav aria-label="Pages">${[...PAGES].map(link)}</nav>
      <${Light} />
      <input id="steward" aria-label="Your name, which is kept with your decisions" placeholder="Your name"
        maxlength="25" value=${steward.use()} onInput=${(event) => steward.set(event.target.value)} />
    </header>
    <main tabindex="-1"><${PAGES.get(name)[0]} ...${parameters} /></main>
    <${Tray} />
  `;
}

watch();
render(html`<${App} />`, document.body);
