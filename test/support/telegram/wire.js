import { METHODS } from "./methods.js";
import { Refusal, tooMany } from "./refusal.js";

const PATH = /^\/(file\/)?bot([^/]+)\/([^?]+)\??(.*)$/;

/** Answers one HTTP request. */
export function serve(tg, request, response) {
  const chunks = [];
  request.on("data", (chunk) => chunks.push(chunk));
  request.on("end", async () => {
    try {
      await answer(tg, request, Buffer.concat(chunks), response);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      reply(response, error.body.error_code, error.body);
    }
  });
}

async function answer(tg, request, body, response) {
  const [, isFile, token, method, query] = PATH.exec(request.url) ?? [];
  if (!token) throw new Refusal(404, "Not Found");
  const bot = tg.fleet.find((candidate) => candidate.token === token);
  if (!bot) throw new Refusal(401, "Unauthorized");
  if (isFile) {
    const stored = tg.files.get(method.replace("files/", ""));
    if (stored?.bot !== bot) throw new Refusal(404, "Not Found");
    return response.end(stored.bytes);
  }

  const params = await paramsOf(request.headers["content-type"] ?? "", body, query);
  if (tg.record) bot.calls.push({ method, params });
  tg.limits.admit(bot, method, params.chat_id);
  if (bot.holds.has(method)) await bot.holds.get(method);
  const fault = bot.takeFault(method);
  if (fault === "reset") return response.destroy();
  if (fault === "hang") return;
  if (fault === "gateway") return response.writeHead(502).end("<html>502 Bad Gateway</html>");
  if (fault?.retryAfter) {
    tg.limits.ban(bot, method, params.chat_id, fault.retryAfter);
    throw tooMany(fault.retryAfter);
  }
  if (fault?.code) throw new Refusal(fault.code, fault.description);

  if (!Object.hasOwn(METHODS, method)) throw new Refusal(404, "Not Found");
  const result = await METHODS[method](bot, params, response);
  if (fault === "lost-answer") response.destroy();
  else reply(response, 200, { ok: true, result });
}

async function paramsOf(type, body, query) {
  if (type.startsWith("application/json")) return JSON.parse(body.toString() || "{}");
  const fields = body.length
    ? await new Response(body, { headers: { "content-type": type } }).formData()
    : new URLSearchParams(query);
  const params = {};
  for (const [key, value] of fields) {
    if (typeof value !== "string") params[key] = { name: value.name, bytes: Buffer.from(await value.arrayBuffer()) };
    else params[key] = /^(text|caption)$/.test(key) || !/^([[{]|-?\d+$)/.test(value) ? value : JSON.parse(value);
  }
  return params;
}

function reply(response, status, body) {
  const json = JSON.stringify(body);
  response.writeHead(status, { "content-type": "application/json", "content-length": Buffer.byteLength(json) });
  response.end(json);
}
