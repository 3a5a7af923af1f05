import { z } from "zod";
import { Lanes, laneSettings, Overload } from "#lanes";
import { testInstruments } from "../../test/support/instruments.ts";

/** A promise with its `resolve` and `reject`. */
export function pending() {
  const settle = {};
  const promise = new Promise((resolve, reject) => Object.assign(settle, { resolve, reject }));
  return Object.assign(promise, settle);
}

export function setUp(overrides = {}, instruments = testInstruments()) {
  const settings = z.object(laneSettings).parse(overrides);
  const overload = new Overload(settings, instruments);
  const lanes = new Lanes(settings, overload, instruments);
  const started = [];
  const ended = {};

  /** Submits a task that, unless given a `run`, lasts until the returned `finish` is called. */
  function submit(name, { run, ...options } = {}) {
    const work = pending();
    const handle = { finish: () => work.resolve(), slot: undefined };
    lanes.submit({
      lane: "command",
      chat: "chat",
      optional: false,
      ...options,
      run(slot) {
        started.push(name);
        handle.slot = slot;
        return run ? run(slot) : work;
      },
      end: (outcome) => (ended[name] = outcome.reason ?? outcome.type),
    });
    return handle;
  }

  async function gauge(name, lane = "command") {
    const { values } = await instruments.metrics.registry.getSingleMetric(`oxherd_lane_${name}`).get();
    return values.find(({ labels }) => labels.lane === lane).value;
  }

  const settle = () => instruments.clock.advance(0);
  return { ...instruments, lanes, overload, started, ended, submit, gauge, settle };
}
