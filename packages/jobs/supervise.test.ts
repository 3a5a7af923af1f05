import { afterAll, expect, test } from "vitest";
import { z } from "zod";
import { RetryLater } from "#queues";
import { seedDatabase } from "../../test/support/database.ts";
import { scratchFolder } from "../../test/support/scratch.ts";
import { openQueues } from "../queues/queues.fixture.ts";
import { Job, Jobs, jobSettings } from "./index.ts";

const dataDir = scratchFolder(afterAll);

test("a job under which processes keep dying goes to dead letters, and can be retried from its checkpoint", async () => {
  await seedDatabase(dataDir);
  const at = await openQueues({ dataDir });
  const job = new Job("test.heavy", z.number());
  await at.commit((unit) => {
    for (const crashes of [6, 7]) job.enqueue(unit, crashes, {});
  });
  // Leaves each row as a process that was killed would.
  let left = 0;
  const dying = at.queues.consume(job.queue, { concurrency: 2 }, async ({ payload, checkpoint, signal }) => {
    await checkpoint({ saved: "halfway", runner: "gone", crashes: payload.payload });
    left++;
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
    throw new RetryLater(0);
  });
  await expect.poll(() => left).toBe(2);
  await dying.stop();

  const ran = [];
  const jobs = new Jobs(z.object(jobSettings).parse({}), at, at);
  const prepare = (attempt, payload) => () => ran.push([payload, attempt.saved]);
  jobs.declare({ job, concurrency: 1, retries: 4, retryDelayMs: 0, prepare });
  jobs.start();
  const dead = async () => (await at.queues.inspection.status()).dead;
  await expect.poll(dead).toMatchObject([{ error: expect.stringContaining("died 8 times") }]);
  expect(ran).toEqual([[6, "halfway"]]);

  await at.queues.inspection.retry({});
  await expect.poll(() => ran[1]).toEqual([7, "halfway"]);
});
