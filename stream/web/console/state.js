// Values that outlast a page. A component that calls `use` is drawn again when one is set.

import { useLayoutEffect, useReducer } from "./vendor/hooks.js";

export function shared(value, keep = () => {}) {
  const readers = new Set();
  return {
    get: () => value,
    set(next) {
      keep((value = next));
      for (const draw of readers) draw();
    },
    use() {
      const [, draw] = useReducer((count) => count + 1, 0);
      useLayoutEffect(() => {
        readers.add(draw);
        return () => readers.delete(draw);
      }, []);
      return value;
    },
  };
}

// One that also outlasts a reload. A proxy may serve several datasets from one origin.
export function stored(storage, name, first) {
  const key = `onefold ${location.pathname} ${name}`;
  return shared(JSON.parse(storage.getItem(key)) ?? first, (value) =>
    storage.setItem(key, JSON.stringify(value)),
  );
}

// It rises with each decision that is applied, and what is on the screen is then loaded again.
export const revision = shared(0);
export const steward = stored(localStorage, "steward", "");
