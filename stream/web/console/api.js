// The worker's HTTP API. Paths are relative, so the console also works under a proxy's prefix.

async function read(path, options) {
  const response = await fetch(new URL(`v1/${path}`, location.origin + location.pathname), options);
  const body = await response.json();
  if (body.error) throw new Error(body.error);
  return body;
}

export const get = (path, parameters = {}) =>
  read(`${path}?${new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null))}`);

export const post = (path, body) =>
  read(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const explain = ([left, right]) => get("explain", { left, right });
export const judge = (records, verdict) => post("judgements", { records, verdict });
