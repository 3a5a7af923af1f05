import type { Inspector } from "#admin";
import { isGroup, platformOf } from "#chat";
import { type Clock, endsWithin } from "#time";
import type { Pipeline } from "./pipeline.ts";

/** What is still queued by now will most likely leave, and must not be sent again. */
export const SAY_MS = 10_000;

/** Answers the admin API's questions about this process. */
export function inspectorOf({ host, decisions, accounts, outbound }: Pipeline, clock: Clock): Inspector {
  return {
    decisions: async (query) => decisions.read(query),
    explain: async (supposed) => host.explain(supposed),
    skills: async (traces) => ({ skills: host.skills.list(), traces: host.skills.traces().slice(-traces) }),
    async say({ chat, account, text }) {
      const online = () => accounts.online().filter((id) => platformOf(id) === platformOf(chat));
      const candidates = isGroup(chat) ? undefined : online().sort().slice(0, 1);
      const from = account ? { named: account } : { candidates };
      const { delivered } = outbound.send({ chat, segments: [{ type: "text", text }], from });
      if (await endsWithin(clock, SAY_MS, delivered)) await delivered;
    },
  };
}
