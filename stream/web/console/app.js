// Shows the page that the address names.

import { empty, html, toast } from "./dom.js";
import { entityPage } from "./entity.js";
import { judgementsPage, pairPage } from "./judgements.js";
import { levelsPage } from "./levels.js";
import { reviewPage } from "./review.js";
import { searchPage } from "./search.js";
import { watchStatus } from "./status.js";

const PAGES = {
  "": searchPage,
  entity: entityPage,
  pair: pairPage,
  review: reviewPage,
  judgements: judgementsPage,
  levels: levelsPage,
};
let visit = new AbortController();

async function show() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  const [, name = "", query = ""] = location.hash.match(/^#\/(\w*)\??(.*)/) ?? [];
  for (const link of document.querySelectorAll("nav a"))
    link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  let content;
  try {
    const page = Object.hasOwn(PAGES, name) ? PAGES[name] : searchPage;
    content = await page(new URLSearchParams(query), { signal, reload: show });
  } catch (error) {
    content = empty(error.message);
  }
  if (!signal.aborted)
    document.querySelector("main").replaceChildren(html("div", { class: "page" }, content));
}

addEventListener("hashchange", show);
addEventListener("unhandledrejection", ({ reason }) => toast(reason.message, "bad"));
watchStatus();
show();
