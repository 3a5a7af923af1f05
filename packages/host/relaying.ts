import type { Handlers } from "#gate";
import type { Interest, Relay } from "#relay";
import type { Decisions } from "#telemetry";
import type { Plan } from "./host.ts";

export interface RelayedPlan extends Plan {
  readonly relayed?: readonly Interest[];
}

/** Puts the relay behind the plugins, as a handler of the lowest priority. Without one, nothing is in the way. */
export function relaying(host: Handlers<Plan>, relay: Relay | undefined, decisions: Decisions): Handlers<RelayedPlan> {
  if (!relay) return host;
  return {
    plan(event) {
      const plan = host.plan(event);
      const blocked = plan.blocked || plan.selected.some(({ matcher, settles }) => matcher.block && !settles);
      const relayed = blocked ? [] : relay.select(event);
      if (relayed.length === 0) return plan;
      return {
        ...plan,
        relayed,
        active: plan.active || relayed.some(({ want }) => want !== "fanout"),
        fanout: plan.fanout || relayed.some(({ want }) => want === "fanout"),
        admin: plan.admin || relayed.some(({ want }) => want === "admin"),
      };
    },

    handle(delivery) {
      host.handle(delivery);
      const { event, part, plan, subject } = delivery;
      if (!plan.relayed || part === "passive") return;
      for (const interest of plan.relayed) {
        if ((interest.want === "fanout") !== (part === "fanout")) continue;
        const pass = () => {
          if (relay.pass(event, interest)) decisions.noteChatter(subject, "relayed", interest.app.upstream.name);
        };
        // What a menu takes is for no other handler.
        const offer = part === "fanout" ? undefined : plan.selected[0]?.settles;
        if (offer) void offer.taken.then((taken) => taken || pass());
        else pass();
      }
    },
  };
}
