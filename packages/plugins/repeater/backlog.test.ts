import { expect, test, vi } from "vitest";
import { BATCH, Backlog, MAX_WAITING } from "./backlog.ts";

function filled(count) {
  const [write, warn] = [vi.fn(), vi.fn()];
  const backlog = new Backlog(write, { warn });
  const add = (i) => backlog.add({ chat: "qq:group:1", cue: `${i}`, reply: "yes" }, 1);
  for (let i = 0; i < count; i++) add(i);
  return { backlog, write, warn, add };
}

test("a full backlog sheds new pairings, says so, and still counts those that it has", async () => {
  const { backlog, write, warn, add } = filled(MAX_WAITING + 5);
  add(0);
  await backlog.flush();
  expect(write).toHaveBeenCalledTimes(MAX_WAITING / BATCH);
  expect(write.mock.calls[0][0][0]).toMatchObject({ cue: "0", count: 2 });
  expect(warn).toHaveBeenCalledWith({ sightings: 5 }, expect.any(String));
});

test.each([
  ["storage_busy", BATCH + 1],
  ["storage_timeout", 1],
])("after %s, %i pairings are left to write", async (code, left) => {
  const { backlog, write } = filled(BATCH + 1);
  write.mockRejectedValueOnce({ code });
  await backlog.flush();
  write.mockClear();
  await backlog.flush();
  expect(write.mock.calls.flat(2)).toHaveLength(left);
});
