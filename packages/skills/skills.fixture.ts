import { z } from "zod";
import { localCoordination } from "#coordination";
import { testInstruments } from "../../test/support/instruments.ts";
import { setUp as setUpLanes } from "../lanes/lanes.fixture.ts";
import { skillSettings } from "./settings.ts";
import { Skills } from "./skills.ts";
import { resultsInMemory } from "./standalone.ts";

/** An engine in real lanes, on a clock that the test drives. Engines given one `fleet` are workers of it. */
export function setUp({ fleet = newFleet(), ...settings } = {}) {
  const { clock } = fleet;
  const instruments = testInstruments(clock);
  const lanes = setUpLanes(settings, instruments);
  const skills = new Skills(z.object(skillSettings).parse(settings), { ...fleet, lanes: lanes.lanes }, instruments);
  const publisher = skills.publisher("test");
  const sleep = (ms, value) => new Promise((resolve) => clock.after(ms, () => resolve(value)));

  /** Unless given a `run`, it takes `ms`, and gives its name. Its starts go in `started`, with those of handlers. */
  const skill = (name, { ms, run = () => (ms ? sleep(ms, name) : name), ...definition } = {}) =>
    publisher.skill({
      name,
      version: "1.0.0",
      ...definition,
      run(ctx) {
        lanes.started.push(name);
        return run(ctx);
      },
    });

  /** The result gains `value` or `error`, `trace` and `at` when the run ends. */
  function start(handle, input, { chat, pretend, ...options } = {}) {
    const run = {};
    const onTrace = (trace) => Object.assign(run, { trace, at: clock.now() });
    skills.run(handle, input, { onTrace, ...options }, { chat, pretend }).then(
      (value) => (run.value = value),
      (error) => (run.error = error),
    );
    return run;
  }

  async function finish(handle, input, options, ms = 0) {
    const run = start(handle, input, options);
    await clock.advance(ms);
    return run;
  }

  return { ...lanes, ...fleet, skills, use: publisher.useSkill, skill, sleep, start, finish };
}

export function newFleet() {
  const { clock } = testInstruments();
  return { clock, claims: localCoordination(clock).claims, results: resultsInMemory(clock) };
}

export const outcomesOf = ({ trace }) => Object.fromEntries(trace.spans.map(({ skill, outcome }) => [skill, outcome]));
export const forever = () => new Promise(() => {});
export const fail = () => Promise.reject(new Error("down"));
