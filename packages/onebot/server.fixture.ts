import { once } from "node:events";
import { expect, onTestFinished } from "vitest";
import { WebSocket } from "ws";
import { z } from "zod";
import { Accounts } from "#accounts";
import { OneBotServer, onebotSettings } from "#onebot";
import { FakeQQ } from "../../test/support/fleet.js";
import { testInstruments } from "../../test/support/instruments.ts";

export const idOf = (account) => `qq:${account.id}`;
export const chatOf = (group) => `qq:group:${group.id}`;
export const ok = (data) => ({ status: "ok", retcode: 0, data });
export const failed = (retcode, message = "no") => ({ status: "failed", retcode, message });
export const count = (account, action) => account.calls.filter((call) => call.action === action).length;

/** A listening server on a manual clock, and a fake QQ whose clock runs `skewMs` ahead of it. */
export async function serve(settings = {}, { skewMs = 0, listed = [], onEvent = undefined } = {}) {
  const instruments = testInstruments();
  const { clock, metrics } = instruments;
  const accounts = new Accounts(clock, listed);
  const events = [];
  const changes = [];
  accounts.onChange((change) => changes.push(change));
  const ports = { accounts, onEvent: onEvent ?? ((event) => events.push(event)) };
  const server = new OneBotServer(z.object(onebotSettings).parse({ port: 0, ...settings }), ports, instruments);
  const { port } = await server.listen();
  const url = `ws://127.0.0.1:${port}/onebot/v11/ws`;
  const qq = new FakeQQ({ url, token: settings.onebotToken, now: () => clock.wall() + skewMs });
  onTestFinished(() => {
    qq.close();
    return server.close();
  });

  /** Lets questions and answers go back and forth until there are no more. */
  async function settled() {
    const asked = () => qq.fleet.reduce((sum, account) => sum + account.calls.length, 0);
    for (let quiet = 0; quiet < 2; ) {
      const before = asked();
      await qq.flushed();
      quiet = asked() === before ? quiet + 1 : 0;
    }
  }

  return {
    ...instruments,
    server,
    port,
    url,
    qq,
    accounts,
    events,
    changes,
    settled,
    dropped: (reason) => metrics.count("dropped_total", reason),
    silence: (account, group) => accounts.silence(idOf(account), chatOf(group)),
    perform: (account, action) => accounts.linkOf(idOf(account)).perform(action),
    async connect() {
      await qq.connect();
      await settled();
    },
    /** Moves the clock in steps short enough for clients to answer pings. */
    async pass(seconds) {
      for (let left = seconds; left > 0; left -= 10) {
        await clock.advance(Math.min(left, 10) * 1000);
        await settled();
      }
    },
    /** A bare client. Resolves with its socket, or with the status that refused it. */
    async dial(headers = {}, path = "/onebot/v11/ws") {
      const socket = new WebSocket(`ws://127.0.0.1:${port}${path}`, { headers: { "X-Self-ID": "1", ...headers } });
      socket.on("error", () => {});
      onTestFinished(() => socket.terminate());
      const refused = new Promise((resolve) =>
        socket.on("unexpected-response", (_, { statusCode }) => resolve(statusCode)),
      );
      return Promise.race([once(socket, "open").then(() => socket), refused]);
    },
  };
}

/** A server with one group that holds an account of each kind, all connected. */
export async function serveGroup(kinds, settings = {}, options = {}) {
  const world = await serve(settings, options);
  const bots = world.qq.accounts(...kinds);
  const group = world.qq.group(bots);
  await world.connect();
  return { ...world, bots, group, chat: chatOf(group) };
}

/** Holds back an action's answers, each made when it was asked for, until the result is called. */
export function holdAnswers(account, action) {
  let release;
  const released = new Promise((resolve) => {
    release = resolve;
  });
  const restore = account.override(action, (_params, usual) => {
    const answer = structuredClone(usual());
    return released.then(() => answer);
  });
  return () => {
    restore();
    release();
  };
}

export const expectCode = (promise, code) => expect(promise).rejects.toMatchObject({ name: "ActionError", code });
