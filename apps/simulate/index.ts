export { type PluginCost, type Round, type Simulation, type SimulationOptions, simulate } from "./simulate.ts";
