import { until } from "../support/fleet.js";

const PER_SECOND = 100;
let lastTicket = 0;

/** Says numbered commands in the groups, a hundred a second, until `stop`. */
export function startTraffic(groups, command = "/echo") {
  const asked = new Map();
  const startedAt = performance.now();
  let said = 0;
  let doubled = 0;

  const timer = setInterval(async () => {
    while (said < ((performance.now() - startedAt) / 1000) * PER_SECOND) {
      const group = groups[said++ % groups.length];
      const ticket = `${++lastTicket}`;
      const message = group.say(`person ${lastTicket % 50}`, `${command} ${ticket}`);
      if (group.accounts.some((account) => message.knownTo(account))) asked.set(ticket, { at: performance.now() });
    }
  }, 2);

  const stopListening = groups.map((group) =>
    group.onReply(({ text }) => {
      const question = asked.get(text);
      if (question?.ms !== undefined) doubled++;
      else if (question) question.ms = performance.now() - question.at;
    }),
  );
  const waits = () => [...asked.values()].flatMap(({ ms }) => ms ?? []).sort((a, b) => a - b);

  return {
    /** Resolves when so many more seconds' worth of commands have been said. */
    lasts(seconds) {
      const target = said + seconds * PER_SECOND;
      return until(() => said >= target, undefined, (seconds + 30) * 1000);
    },
    /** Ends once a last command in every group has been answered, which shows that the cluster has recovered. */
    async stop() {
      clearInterval(timer);
      const unanswered = new Set(groups);
      const stopProbing = groups.map((group) =>
        group.onReply(({ text }) => text === "last" && unanswered.delete(group)),
      );
      const probe = setInterval(() => unanswered.forEach((group) => void group.say("closer", `${command} last`)), 500);
      await until(
        () => unanswered.size === 0,
        () => `${unanswered.size} groups to answer again`,
        40_000,
      ).finally(() => clearInterval(probe));
      // What is lost never comes, so this wait may run out. A backlog that is still moving is late, not lost.
      for (let answered = -1; answered < waits().length; ) {
        answered = waits().length;
        await until(() => answered === asked.size || waits().length > answered, undefined, 4000).catch(() => {});
      }
      for (const stop of [...stopListening, ...stopProbing]) stop();
      const ms = waits();
      return {
        heard: asked.size,
        doubled,
        lost: asked.size - ms.length,
        percentWithin5s: Number(((100 * ms.filter((wait) => wait <= 5000).length) / asked.size).toFixed(2)),
        p99Ms: Number(ms[Math.floor(0.99 * (ms.length - 1))]?.toFixed(1)),
        maxMs: Math.round(ms.at(-1)),
      };
    },
  };
}
