import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { summarise } from "./summary.js";

test("a summary takes medians and ratios within one number of copies, and hides no fault", () => {
  const run = (server, copies, cpuMicros, doubled = 0) => ({ server, copies, cpuMicros, doubled, unanswered: 0 });
  const rows = summarise([
    run("floor", 10, 80),
    run("koishi", 10, 7000),
    run("koishi-db", 10, 5000),
    run("oxherd", 10, 900, 2),
    run("oxherd", 10, 90),
    run("oxherd", 10, 100),
    run("oxherd", 1, 20),
  ]);

  expect(rows[3]).toMatchObject({ server: "oxherd", cpuMicros: 100, timesFloor: 1.25, bestPeerTimes: 50, doubled: 2 });
  expect(rows[4]).not.toHaveProperty("timesFloor");
  expect(rows[4]).not.toHaveProperty("bestPeerTimes");
});

test.runIf(process.platform === "linux")("the floor answers each request of a short run once", async () => {
  const options = "--servers floor --copies 3 --accounts 5 --runs 1 --seconds 1 --warmup 1 --rate 500 --json";
  const { stdout } = await promisify(execFile)(process.execPath, ["test/bench/run.js", ...options.split(" ")]);
  const { runs } = JSON.parse(stdout);

  expect(runs).toMatchObject([{ server: "floor", copies: 3, unanswered: 0, doubled: 0 }]);
  expect(runs[0].messages).toBeGreaterThan(0);
});
