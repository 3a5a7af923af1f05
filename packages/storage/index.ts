export type { PoolBudget } from "./budget.ts";
export { StorageError, type StorageErrorCode } from "./errors.ts";
export type { FileStore } from "./files.ts";
export type { Holding, Roster } from "./roster.ts";
export { type StorageSettings, storageSettings } from "./settings.ts";
export { type SharedPool, sharedPool } from "./shared-pool.ts";
export type { StateKey, StateStore, Versioned } from "./state.ts";
export { openStorage, type PluginDatabase, type Storage } from "./storage.ts";
