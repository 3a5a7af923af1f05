import type { FleetDecision } from "#admin";
import type { DecisionStep, StepType, Verdict } from "#telemetry";
import { inline } from "./terminal.ts";

const VERDICTS: Record<Verdict, string> = {
  replied: "replied",
  outboxed: "the reply went to Telegram's outbox",
  pending: "under way",
  held: "held back for now",
  late_replay: "no reply: it is an old message that the client replayed",
  fleet_sender: "no reply: one of the fleet's own accounts sent it",
  dropped: "no reply: it was dropped",
  nobody_can_speak: "no reply: no account that heard it can answer",
  mentioned_account_absent: "no reply: the account that it is for cannot answer",
  lost_claim: "no reply from here: the claim was lost",
  relayed: "passed on to an app",
  no_matcher: "no reply: no matcher fits",
  blocked: "no reply: the matcher was blocked by one that sent nothing",
  cooldown: "no reply: a cooldown is running",
  skipped: "no reply: the handler was skipped",
  shed: "no reply: the handler was shed",
  failed: "no reply: the handler failed",
  timed_out: "no reply: the handler timed out",
  send_refused: "no reply: the send failed",
  silent: "no reply: the handler sent nothing",
};

const GROUNDS: Readonly<Record<string, string>> = {
  responder: "it is the chat's responder",
  mentioned: "the message is for it",
  recipient: "the chat is private",
  takeover: "the responder's copy did not come",
  admin: "a handler needs an admin",
  late_copy: "its copy came late",
  absent: "its copy has not come",
  nobody_can_speak: "those that heard it are muted, resting or offline",
  admin_absent: "no admin's copy has come",
};

const STEPS: Record<StepType, (who: string, why: string) => string> = {
  dropped: (who, why) => `dropped at ${who}: ${why}`,
  held: (who, why) => `held at ${who}: ${why}`,
  chosen: (who, why) => `${who} is chosen: ${GROUNDS[why] ?? why}`,
  unanswerable: (who, why) => `${who ? `${who} cannot` : "nobody can"} answer: ${GROUNDS[why] ?? why}`,
  claiming: () => "asks for the claim",
  claim_won: () => "wins the claim",
  claim_lost: () => "loses the claim: another worker has it, or NATS could not give it in time",
  relayed: (who) => `it is relayed to ${who}`,
  selected: (who) => `[${who}] is selected`,
  blocked: (who, why) => `[${who}] is blocked by [${why}]`,
  skipped: (who, why) => `${who ? `[${who}]` : "it"} is skipped: ${why}`,
  shed: (who, why) => `[${who}] is shed: ${why}`,
  started: (who) => `[${who}] starts`,
  done: (who) => `[${who}] ends`,
  failed: (who, why) => `[${who}] fails: ${why}`,
  timed_out: (who) => `[${who}] times out`,
  sending: (who) => `[${who}] queues a message`,
  outboxed: (who) => `[${who}] leaves a message for the outbox`,
  send_failed: (_, why) => `the send fails: ${why}`,
  sent: (who) => `${who} has sent it`,
};

export function describeDecision({ time, chat, user, kind, heardBy, shard, verdict, steps }: FleetDecision): string {
  const selectedAt = (who: string | null) => steps.find((step) => step.type === "selected" && step.who === who)?.atMs;
  const line = ({ type, atMs, who, why }: DecisionStep) => {
    const waitMs = type === "started" ? atMs - (selectedAt(who) ?? atMs) : 0;
    const waited = waitMs >= 1 ? ` after waiting ${waitMs.toFixed(1)} ms` : "";
    return `${`+${atMs.toFixed(1)}`.padStart(9)} ms  ${STEPS[type](who ?? "", why ?? "")}${waited}`;
  };
  const at = new Date(time).toLocaleTimeString("en-GB");
  return [
    `${at}  ${chat}  ${kind} from ${user}, on ${shard}: ${kind === "send" && verdict === "replied" ? "sent" : VERDICTS[verdict]}`,
    ...(heardBy.length > 0 ? [`${"".padStart(14)}heard by ${heardBy.join(", ")}`] : []),
    ...steps.map(line),
  ]
    .map(inline)
    .join("\n");
}
