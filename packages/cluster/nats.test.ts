import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { connect } from "nats";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { joinCluster } from "#cluster";
import { resolveSettings, secretsIn } from "#config";
import { systemClock } from "#time";
import { testInstruments } from "../../test/support/instruments.ts";
import { cuttableLink } from "../../test/support/link.ts";
import { startNats } from "../../test/support/nats.ts";
import { freePort } from "../../test/support/programs.ts";
import { scratchFolder } from "../../test/support/scratch.ts";

let nats;
beforeAll(async () => {
  nats = await startNats();
});
afterAll(() => nats.destroy());

let fleets = 0;

async function member(settings, instruments = testInstruments(systemClock)) {
  const cluster = await joinCluster(resolveSettings(settings, {}), { role: "worker", name: "test" }, instruments);
  onTestFinished(cluster.leave);
  return cluster;
}

async function pair(natsUrl = nats.url) {
  const settings = { natsUrl, fleetName: `fleet-${++fleets}` };
  const both = await Promise.all([member(settings), member(settings)]);
  await expect.poll(() => both.map(({ peers }) => peers.workers().length)).toEqual([2, 2]);
  return both;
}

async function ownServer(...flags) {
  const server = await startNats(...flags);
  onTestFinished(server.destroy);
  return server;
}

const claim = ({ events }, key) =>
  events.claim({ key: () => key, occurrence: 0, recurring: false, receivedAt: systemClock.now() });

describe("connecting", () => {
  test("takes a password or a token from the URL, and the first server that answers", async () => {
    const [byPassword, byToken] = await Promise.all([
      ownServer("--user", "ox", "--pass", "p@ss,word"),
      ownServer("--auth", "the-token"),
    ]);
    const absent = `nats://127.0.0.1:${await freePort()}`;
    const urls = [
      `${absent}, nats://ox:p%40ss%2Cword@127.0.0.1:${byPassword.port}`,
      `nats://the-token@127.0.0.1:${byToken.port}`,
    ];
    for (const natsUrl of urls) expect((await member({ natsUrl })).peers.connected).toBe(true);
    expect(secretsIn(resolveSettings({ natsUrl: urls[1] }, {}))).toContain("the-token");
    await expect(member({ natsUrl: `nats://ox:wrong@127.0.0.1:${byPassword.port}` })).rejects.toThrow(
      /Cannot connect to NATS/,
    );
  });

  test("checks a TLS server's certificate, and never falls back to plain text", async () => {
    const folder = scratchFolder(onTestFinished);
    const [cert, key] = ["cert.pem", "key.pem"].map((name) => join(folder, name));
    const subject = ["-subj", "/CN=localhost", "-addext", "subjectAltName=DNS:localhost,IP:127.0.0.1"];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", cert, ...subject],
      { stdio: "pipe" },
    );
    const { port } = await ownServer("--tls", "--tlscert", cert, "--tlskey", key);
    const natsUrl = `tls://127.0.0.1:${port}`;
    expect((await member({ natsUrl, natsCaFile: cert })).peers.connected).toBe(true);
    await expect(member({ natsUrl })).rejects.toThrow(/Cannot connect to NATS/);
    await expect(member({ natsUrl: `tls://127.0.0.1:${nats.port}` })).rejects.toThrow(/Cannot connect to NATS/);
  });

  test("waits for a server that starts later", async () => {
    const server = await ownServer();
    await server.kill();
    const instruments = testInstruments(systemClock);
    const joining = member({ natsUrl: server.url }, instruments);
    await expect.poll(() => instruments.logged[0]?.msg).toMatch(/Waiting for NATS/);
    await server.start();
    expect((await joining).peers.connected).toBe(true);
  });

  test("outlasts a passing refusal to make a bucket and a crash during the join, and reports a lasting refusal", async () => {
    const server = await ownServer();
    const onlooker = await connect({ servers: server.url });
    onTestFinished(() => onlooker.close());
    // The server gives the same refusal to the loser of a race for the bucket.
    await (await onlooker.jetstreamManager()).streams.add({ name: "rival", subjects: ["$KV.oxherd_raced_events.>"] });
    const attempts = onlooker.subscribe("$JS.API.STREAM.CREATE.KV_oxherd_raced_events", { max: 3 });
    await onlooker.flush();
    const instruments = testInstruments(systemClock);
    const joining = member({ natsUrl: server.url, fleetName: "raced" }, instruments);
    for await (const _ of attempts);
    await server.kill({ wipe: true });
    await expect.poll(() => instruments.logged.map(({ msg }) => msg).join()).toMatch(/Waiting for JetStream/);
    await server.start();
    expect(await claim(await joining, "key")).toBe(true);
    await expect(member({ natsUrl: server.url, natsReplicas: 3 })).rejects.toThrow("OXHERD_NATS_REPLICAS");
  });

  test.each([undefined, "127.0.0.1:4222", "nats://ox:pa/ss@127.0.0.1"])("refuses the URL %s", async (natsUrl) => {
    await expect(member({ natsUrl })).rejects.toThrow(/OXHERD_NATS_URL/);
  });
});

test("two fleets on one server see nothing of each other", async () => {
  const [[one, sibling], [stranger]] = await Promise.all([pair(), pair()]);
  expect(one.peers.isLive(stranger.peers.self)).toBe(false);
  expect([await claim(one, "key"), await claim(sibling, "key"), await claim(stranger, "key")]).toEqual([
    true,
    false,
    true,
  ]);
});

test("a call carries bytes past the server's payload limit, and errors with their code", async () => {
  const [caller, callee] = await pair();
  callee.calls.procedure("reverse").serve((bytes) => {
    if (bytes.length === 0) throw Object.assign(new Error("empty"), { code: "invalid" });
    return bytes.reverse();
  });
  const call = (bytes) => caller.calls.procedure("reverse").call(callee.peers.self, bytes, { timeoutMs: 20_000 });
  const bytes = Buffer.alloc(3 * 2 ** 20 + 1, "abcdefg");
  expect((await call(bytes)).reverse().equals(bytes)).toBe(true);
  await expect(call(Buffer.alloc(0))).rejects.toMatchObject({ code: "invalid", message: "empty" });
  await expect(call(Buffer.alloc(49 * 2 ** 20))).rejects.toMatchObject({ code: "too_large" });
});

test("a call whose question is lost ends as soon as the other's link returns", async () => {
  const link = await cuttableLink(nats.port);
  onTestFinished(link.close);
  const [caller, callee] = await Promise.all(
    [nats.port, link.port].map((port) => member({ natsUrl: `nats://127.0.0.1:${port}`, fleetName: "blip" })),
  );
  await expect.poll(() => caller.peers.isLive(callee.peers.self)).toBe(true);
  callee.calls.procedure("echo").serve((text) => text);
  const call = (text) => caller.calls.procedure("echo").call(callee.peers.self, text, { timeoutMs: 600_000 });
  link.cut();
  const lost = call("lost");
  link.mend();
  await expect(lost).rejects.toMatchObject({ code: "unanswered" });
  await expect.poll(() => call("again")).toBe("again");
});

test("claims outlive a crash of NATS, and one that waited through the loss of its store is refused", async () => {
  const server = await ownServer();
  const [one, other] = await pair(server.url);
  const crash = async (options) => {
    await server.kill(options);
    await expect.poll(() => other.peers.connected).toBe(false);
    const waiting = Promise.all([claim(other, "before"), claim(other, `during ${options.wipe}`)]);
    await server.start();
    return waiting;
  };
  expect(await claim(one, "before")).toBe(true);
  expect(await crash({ wipe: false })).toEqual([false, true]);
  expect(await crash({ wipe: true })).toEqual([false, false]);
  let tries = 0;
  await expect.poll(() => claim(other, `after ${++tries}`), { interval: 200 }).toBe(true);
});
