import { spawnSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { end, SHARDS } from "../faults/rig.ts";

/** This worker is only ever frozen, so that its memory can be judged. So is the hub, after half time. */
export const SURVIVOR = SHARDS[0];

const between = (min, max) => fc.noBias(fc.integer({ min, max }));

/** Each fault takes a function that waits for as long as it is to last. */
function faultsOf(rig, processes, cleanUp) {
  const frozen = new Set();
  function thaw(pid) {
    if (frozen.delete(pid)) spawnSync("kill", ["-CONT", pid]);
  }
  cleanUp(() => frozen.forEach(thaw));

  // Postgres has a process for each connection, each in a group of its own.
  const freeze = (pidOf) => async (lasts) => {
    const pid = `${pidOf()}`;
    spawnSync("kill", ["-STOP", pid]);
    const pids = [pid, ...(`${spawnSync("pgrep", ["-P", pid]).stdout}`.match(/\d+/g) ?? [])];
    for (const one of pids) frozen.add(one);
    spawnSync("kill", ["-STOP", ...pids]);
    await lasts();
    pids.forEach(thaw);
  };
  const outage = (stop, start) => (lasts) => stop().then(lasts).then(start);
  const ofProcess = (runOf, start) => {
    const endWith = (signal) => () => end(processes.excuse(runOf()), signal);
    return {
      freeze: freeze(() => runOf().child.pid),
      kill: outage(endWith("SIGKILL"), start),
      restart: outage(endWith("SIGTERM"), start),
    };
  };
  const ofWorker = (shard) => {
    const all = ofProcess(
      () => rig.workers[shard],
      () => rig.startWorker(shard),
    );
    async function cut(lasts) {
      rig.links[shard].cut();
      await lasts();
      rig.links[shard].mend();
    }
    return shard === SURVIVOR ? { freeze: all.freeze, "cut off": cut } : { ...all, "cut off": cut };
  };

  const { nats, postgres } = rig;
  const byPart = {
    ...Object.fromEntries(SHARDS.map((shard) => [`worker ${shard}`, ofWorker(shard)])),
    hub: ofProcess(() => rig.hub, rig.startHub),
    NATS: {
      freeze: freeze(nats.pid),
      kill: outage(nats.kill, nats.start),
      restart: outage(() => nats.kill({ signal: "SIGINT" }), nats.start),
    },
    Postgres: {
      freeze: freeze(postgres.pid),
      kill: outage(() => postgres.stop("immediate"), postgres.start),
      restart: outage(postgres.stop, postgres.start),
    },
  };
  return Object.entries(byPart).flatMap(([part, kinds]) =>
    Object.entries(kinds).map(([kind, run]) => ({ part, kind, run })),
  );
}

/**
 * Breaks things for `ms`, in an order that follows from the seed, and leaves them mended. Each is added to `history` as
 * `{ part, kind, from, to }`.
 */
export async function breakThings({ rig, processes, accounts, history }, { seed, ms, say, cleanUp }) {
  const endsAt = performance.now() + ms;
  const left = () => endsAt - performance.now();

  async function note(fault, happen) {
    const entry = { ...fault, from: performance.now(), to: Infinity };
    history.push(entry);
    await happen();
    entry.to = performance.now();
  }

  function inflict({ run, lastsMs, ...fault }) {
    say(`${fault.kind} ${fault.part} for ${(lastsMs / 1000).toFixed(1)} s`);
    return note(fault, () => run(() => sleep(lastsMs)));
  }

  async function breakParts() {
    const faults = faultsOf(rig, processes, cleanUp);
    // Dealt like cards, so that each comes once before any comes twice.
    const decks = fc.sample(fc.shuffledSubarray(faults, { minLength: faults.length }), {
      seed,
      numRuns: ms / 60_000 + 1,
    });
    const timing = fc.record({ lastsMs: between(500, 12_000), calmMs: between(8000, 16_000), die: between(1, 3) });
    const timings = fc.sample(timing, { seed, numRuns: decks.flat().length });
    const deal = decks.flat().map((fault, i) => ({ ...fault, ...timings[i] }));
    const draw = () => {
      const fault = deal.shift();
      return fault.part === "hub" && fault.kind !== "freeze" && left() < ms / 2 ? draw() : fault;
    };

    for (let next = draw(); left() > next.calmMs + next.lastsMs; ) {
      const together = [next];
      next = draw();
      // One time in three, two parts fail at once.
      if (next.die === 1 && next.part !== together[0].part) {
        together.push(next);
        next = draw();
      }
      await sleep(together[0].calmMs);
      await Promise.all(together.map((fault, i) => sleep((i * together[0].lastsMs) / 2).then(() => inflict(fault))));
      // Or the survivor would end up with every account, and no group would span shards.
      if (together.some(({ part, kind }) => part.startsWith("worker") && ["kill", "restart"].includes(kind)))
        await note({ part: "accounts", kind: "rebalance" }, rig.rebalance);
    }
  }

  async function flapAccounts() {
    const flap = fc.record({
      index: between(0, accounts.length - 1),
      calmMs: between(1000, 12_000),
      lastsMs: between(0, 3000),
    });
    for (const { index, calmMs, lastsMs } of fc.sample(flap, { seed, numRuns: ms / 1000 })) {
      if (left() < calmMs + lastsMs) return;
      await sleep(calmMs);
      const account = accounts[index];
      await note({ part: "an account", kind: "flap", account }, async () => {
        account.disconnect();
        await sleep(lastsMs);
        // If this fails, it dials again by itself.
        await account.connect().catch(() => {});
      });
    }
  }

  await Promise.all([breakParts(), flapAccounts(), sleep(ms)]);
}
