// Real numbers pass 2^31. One counter for the process lets several worlds share a server without meeting.
let last = 3_000_000_000;

export const nextNumber = () => ++last;

/** Scatters a counter over the signed 32-bit integers, one to one, as clients' hashed message ids are. */
export const scatter = (n) => Math.imul(n, 0x9e3779b1);
