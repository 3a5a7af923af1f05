import { once } from "node:events";
import { createServer } from "node:http";

export const TOKEN = "the-admin-token";
export const idOf = (account) => `qq:${account.id}`;
export const chatOf = (group) => `qq:group:${group.id}`;

/** The admin API of something that runs. */
export function adminOf(running) {
  const request = (path, init) =>
    fetch(`http://127.0.0.1:${running.adminPort}${path}`, {
      ...init,
      headers: { authorization: `Bearer ${TOKEN}`, ...init?.headers },
    });
  const read = async (path) => (await request(`/api/${path}`)).json();
  return {
    request,
    read,
    post: async (path, body) => (await request(`/api/${path}`, { method: "POST", body: JSON.stringify(body) })).json(),
    alerts: async () => (await read("ingress-dispatch")).alerts,
    metrics: async () => (await request("/metrics")).text(),
  };
}

/** Collects what is pushed to it. */
export async function startWebhook(cleanUp) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(JSON.parse(Buffer.concat(await request.toArray())));
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  cleanUp(() => server.close().closeAllConnections());
  const told = (what, code) => bodies.flatMap((body) => body[what]).filter((alert) => alert.code === code);
  return { url: `http://127.0.0.1:${server.address().port}/hook`, told };
}
