import { once } from "node:events";
import { connect } from "node:net";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { testInstruments } from "../../../test/support/instruments.ts";
import { runs } from "../../../test/support/spoil.ts";
import { openDoor } from "./door.ts";

const HEAD = [
  "GET /onebot/v11/ws HTTP/1.1",
  "Host: a",
  "Connection: Upgrade",
  "Upgrade: websocket",
  "Authorization: Bearer secret",
  "X-Self-ID: 5",
].join("\r\n");

/** A door whose one worker answers 101. `ask` gives the status with which some bytes are answered. */
async function opened() {
  const asked = [];
  async function hand(socket) {
    socket.end("HTTP/1.1 101 OK\r\n\r\n", () => socket.destroy());
    return true;
  }
  const ports = { askHub: async (id) => void asked.push(id), liveWorkers: () => [{ name: "a", hand }] };
  const door = await openDoor({ host: "127.0.0.1", port: 0, onebotToken: "secret" }, ports, testInstruments());
  onTestFinished(door.close);
  async function ask(head) {
    const socket = connect(door.port, "127.0.0.1");
    socket.write(`${head}\r\n\r\n`, "latin1");
    const [answer] = await once(socket, "data");
    socket.destroy();
    return Number(/^HTTP\/1.1 (\d+)/.exec(answer)[1]);
  }
  return { asked, ask };
}

test("any request head is answered, and the hub hears only of accounts", async () => {
  const { asked, ask } = await opened();
  const noise = fc.constantFrom(..."\0\xff %?:-", "", "\r\n", "9".repeat(30), "\r\nX-Self-ID: 6", "\r\n__proto__: 1");
  await fc.assert(
    fc.asyncProperty(fc.nat(HEAD.length), fc.nat(3), noise, async (at, cut, put) => {
      expect([101, 400, 426]).toContain(await ask(HEAD.slice(0, at) + put + HEAD.slice(at + cut)));
    }),
    runs(100),
  );
  expect(asked.filter((id) => !/^qq:[1-9]\d{0,15}$/.test(id))).toEqual([]);
});

test("a head over 16 KiB is refused, and the next is handed on", async () => {
  const { ask } = await opened();
  expect([await ask(`${HEAD}\r\nX: ${"x".repeat(16_384)}`), await ask(HEAD)]).toEqual([431, 101]);
});
