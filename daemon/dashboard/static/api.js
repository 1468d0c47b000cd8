// The service's HTTP API. The token comes in the link's fragment, which browsers never send.

const given = new URLSearchParams(location.hash.slice(1)).get("token");
if (given) {
  sessionStorage.token = given;
  history.replaceState(null, "", location.pathname);
}

export class Refusal extends Error {
  constructor(status, detail) {
    super(typeof detail === "string" ? detail : detail.map((it) => `${it.loc.at(-1)}: ${it.msg}`).join("; "));
    this.status = status;
  }
}

async function request(path, options = {}) {
  const headers = { "Content-Type": "application/json" };
  if (sessionStorage.token) headers.Authorization = `Bearer ${sessionStorage.token}`;
  const reply = await fetch(`api/${path}`, { headers, cache: "no-store", ...options });
  if (reply.ok) return reply;
  const { detail } = await reply.json().catch(() => ({ detail: reply.statusText }));
  throw new Refusal(reply.status, detail);
}

export async function get(path, query = {}, options = {}) {
  return (await request(`${path}?${new URLSearchParams(query)}`, options)).json();
}

export async function post(path, body = {}) {
  if (!sessionStorage.token) throw new Refusal(401, "this needs the token");
  const reply = await request(path, { method: "POST", body: JSON.stringify(body) });
  return reply.status === 204 ? null : reply.json();
}

export async function download(path, query, name) {
  const href = URL.createObjectURL(await (await request(`${path}?${new URLSearchParams(query)}`)).blob());
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// EventSource cannot send a token, so the stream is read by hand. Ends when the service does.
export async function* events(after) {
  const reader = (await request(`events?after=${after}`)).body.pipeThrough(new TextDecoderStream()).getReader();
  let pending = "";
  for (let chunk; !(chunk = await reader.read()).done; ) {
    const lines = (pending + chunk.value).split("\n");
    pending = lines.pop();
    for (const line of lines) if (line.startsWith("data: ")) yield JSON.parse(line.slice(6));
  }
}
