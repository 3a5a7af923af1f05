import { hash } from "node:crypto";

/** The candidate with the highest hash. When one comes or goes, only its own keys change hands. */
export function rendezvous(key: string, candidates: Iterable<string>): string | undefined {
  let best: { candidate: string; score: string } | undefined;
  for (const candidate of candidates) {
    const score = hash("sha1", `${key} ${candidate}`);
    if (!best || score > best.score) best = { candidate, score };
  }
  return best?.candidate;
}
