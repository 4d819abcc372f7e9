// The worker's HTTP API. Paths are relative, so the console also works under a proxy's prefix.

const PATIENCE = 15_000;

// A failure that `isFinal` would only be met again.
class Failure extends Error {
  constructor(message, status, body) {
    super(message);
    this.isFinal = status >= 400 && status < 500;
    this.conflicts = body?.conflicts ?? [];
  }
}

async function read(path, options = {}, patience = PATIENCE) {
  let response, body;
  try {
    const url = new URL(`v1/${path}`, location.origin + location.pathname);
    response = await fetch(url, { ...options, signal: AbortSignal.timeout(patience) });
    body = await response.json();
  } catch {
    throw new Failure("Onefold does not answer", response?.status);
  }
  if (body.error) throw new Failure(body.error, response.status, body);
  return body;
}

export const encoded = (parameters) =>
  new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));

export const get = (path, parameters = {}, patience) => read(`${path}?${encoded(parameters)}`, {}, patience);

export const post = (path, body) =>
  read(path, { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });

export const explain = ([left, right]) => get("explain", { left, right });
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
