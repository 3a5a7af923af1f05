import pino from "pino";
import { Decisions, Metrics } from "#telemetry";
import { ManualClock } from "#time";

/** Instruments for one test. `logged` collects the log's records. */
export function testInstruments(clock = new ManualClock()) {
  const logged = [];
  const log = pino({ level: "debug" }, { write: (line) => logged.push(JSON.parse(line)) });
  return { clock, log, logged, metrics: new Metrics(), decisions: new Decisions(clock) };
}
