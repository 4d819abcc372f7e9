// Loads what a page shows, says so meanwhile, and tries again by itself after a failure.

import { revision } from "./state.js";
import { html, sentence } from "./ui.js";
import { useEffect, useState } from "./vendor/hooks.js";

const RETRY = 2000;

// `key` names what is loaded. What was loaded under another key is never given, whatever fails.
// The result `isFresh` unless a decision has been applied since, or the last attempt failed.
export function useLoaded(key, load, every) {
  const current = revision.use();
  const [state, setState] = useState({});
  useEffect(() => {
    let [isWanted, timer] = [true, 0];
    const again = (delay) => (timer = setTimeout(() => (document.hidden ? again(delay) : attempt()), delay));
    async function attempt() {
      const [value, error] = await load().then(
        (value) => [value],
        (error) => [undefined, error],
      );
      if (!isWanted) return;
      setState((last) => ({
        key,
        revision: current,
        error,
        value: error && last.key === key ? last.value : value,
      }));
      if (error ? !error.isFinal : every) again(error ? RETRY : every);
    }
    attempt();
    return () => {
      isWanted = false;
      clearTimeout(timer);
    };
  }, [key, current]);
  const own = state.key === key ? state : {};
  return { value: own.value, error: own.error, isFresh: own.revision === current && !own.error };
}

const Failed = ({ error }) =>
  html`<p class="notice bad" role="alert">${sentence(error.message)} ${error.isFinal || "Trying again…"}</p>`;

// Its child is a function of the value.
export const Loaded = ({ from: { value, error }, children: show }) => html`
  ${error && html`<${Failed} error=${error} />`}
  ${value === undefined ? !error && html`<p class="empty loading" role="status">Loading…</p>` : show(value)}
`;

// Pages of a list, each loaded when the reader asks for it. `show` is given all that have come.
export function Pages({ name, load, show }) {
  const [wanted, setWanted] = useState({ name, count: 1 });
  const count = wanted.name === name ? wanted.count : 1;
  const [shown, setShown] = useState({});
  const pages = useLoaded(`${count} ${name}`, async () => {
    const found = [await load(null)];
    while (found.length < count && found.at(-1).cursor) found.push(await load(found.at(-1).cursor));
    setShown({ name, found });
    return found;
  });
  const value = pages.value ?? (shown.name === name ? shown.found : undefined);
  const more = () => setWanted({ name, count: count + 1 });
  return html`<${Loaded} from=${{ ...pages, value }}>${(found) => show(found, { more, isFresh: pages.isFresh })}<//>`;
}
