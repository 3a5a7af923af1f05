import { until } from "./fleet.js";

/** Resolves when what the clients have said so far of their standing in the group has reached every one of `workers`. */
export async function agreement(qq, group, workers) {
  await qq.flushed();
  const chat = `qq:group:${group.id}`;
  const viewOf = ({ accounts }) =>
    qq.fleet.map(({ id }) => `${accounts.silence(`qq:${id}`, chat)} ${accounts.isAdmin(`qq:${id}`, chat)}`).join();
  await until(
    () => new Set(workers.map(viewOf)).size <= 1,
    () => `the workers to agree: ${workers.map(viewOf).join(" | ")}`,
  );
}
