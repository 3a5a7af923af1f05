import fc from "fast-check";
import { expect, it } from "vitest";
import { ActionError } from "#chat";
import { answer } from "./actions.ts";

const answered = (frame, perform = async () => null) => answer(Buffer.from(frame), perform);

it("returns any echo as it came, wherever it stands and whatever surrounds it", () =>
  fc.assert(
    fc.asyncProperty(fc.json(), fc.bigInt(), fc.json(), fc.boolean(), async (value, big, other, first) => {
      const echo = `[${value}, ${big}]`;
      const params = `"params": {"echo": ${other}, "text": "\\"echo\\": 1, }"}`;
      const fields = first ? `"echo" : ${echo} , ${params}` : `${params}, "\\u0065cho":${echo}`;
      expect(await answered(`{"action": "echo", ${fields}}`)).toBe(
        `{"status":"ok","retcode":0,"data":null,"echo":${echo}}`,
      );
    }),
  ));

it.each(["9007199254740993", "0", '""', '"7"', "null", "false", "1.50"])("returns the echo %s", async (echo) => {
  expect(await answered(`{"action":"a","echo":${echo}}`)).toBe(
    `{"status":"ok","retcode":0,"data":null,"echo":${echo}}`,
  );
});

it("gives no echo to an action that had none, not even the client's", async () => {
  const cause = { response: { status: "failed", retcode: 100, echo: 41 } };
  const refuse = () => Promise.reject(new ActionError("refused", "No.", { cause }));
  expect(await answered('{"action":"a"}', refuse)).toBe('{"status":"failed","retcode":100}');
});

it.each([
  ["{", "not JSON", undefined],
  ["[]", "not a JSON object", undefined],
  ['{"echo":1}', "names no action", 1],
  ['{"action":"a","params":[],"echo":1}', "params are not an object", 1],
])("answers the bad frame %s", async (frame, why, echo) => {
  const response = JSON.parse(await answered(frame));
  expect(response).toMatchObject({ status: "failed", retcode: 1400, message: expect.stringContaining(why) });
  expect(response.echo).toBe(echo);
});
