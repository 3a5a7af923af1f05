export { hasClusterPostgres, openClusterPostgres } from "./cluster-postgres.ts";
export { Reaper } from "./reaper.ts";
export { NATS, prepareNats } from "./servers/nats.ts";
export { POSTGRES, preparePostgres } from "./servers/postgres.ts";
export { freePort, holds, installationsOf, type Program, subfolders } from "./servers/programs.ts";
export { supervised } from "./supervised.ts";
export { startSupervisor } from "./supervisor.ts";
