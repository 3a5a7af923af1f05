import { expect, it } from "vitest";
import { resolveSettings, secretsIn } from "#config";

const URL = "ws://127.0.0.1:8090/onebot/v11/ws";

it.each([
  [{ relayUrls: ["http://127.0.0.1:8090/?access_token=secret"] }, /Give the URL that your clients used to dial/],
  [{ relayUpstreams: [{ url: "localhost:8090", token: "secret" }] }, /Give the URL/],
  [{ relayUpstreams: [{ url: URL, token: "secret", chats: ["678"] }] }, /qq:group:678/],
  [{ relayUpstreams: [{ url: URL, token: "secret", prefix: "/" }] }, /a list of { name, url, token, prefixes/],
  [{ relayUrls: [URL], relayToken: "secret密" }, /only ASCII/],
  [{ relayUrls: [URL], relayUpstreams: [{ url: [URL] }] }, /listed twice/],
  [{ relayUrls: ["ws://localhost:8080/onebot/v11/ws?access_token=secret"] }, /Oxherd's own address/],
])("refuses %j, and shows no token", (file, advice) => {
  expect(() => resolveSettings(file, {})).toThrow(advice);
  expect(() => resolveSettings(file, {})).not.toThrow("secret");
});

it("has the log hide every token", () => {
  const relayUpstreams = [{ url: `${URL}?access_token=in-query`, token: "its-own" }];
  const secrets = secretsIn(resolveSettings({ relayUrls: ["ws://u:password@app/"], relayUpstreams }, {}));
  expect(secrets).toEqual(expect.arrayContaining(["in-query", "its-own", "password"]));
});
