import fc from "fast-check";
import { afterAll, vi } from "vitest";

// Every run tries the same cases; set SEED to try others.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 1) });

// The next file may run in this process.
afterAll(() => void vi.unstubAllEnvs());
