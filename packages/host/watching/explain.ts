import { distance } from "fastest-levenshtein";
import { type AccountId, isGroup, type Message, platformOf, type Segment, userId } from "#chat";
import { Dispatcher, lineOf, parseArguments, type Selected } from "#dispatch";
import { Metrics } from "#telemetry";
import { barOf } from "../access.ts";
import type { Hosting } from "../hosting.ts";
import type { Hosted } from "../matcher.ts";
import type { Services } from "../services.ts";
import { cooldownName } from "../sharing/cooldowns.ts";
import type { Explanation, MatcherExplanation, Supposed } from "./explanation.ts";

type Finding = Pick<MatcherExplanation, "outcome" | "why">;

const ORDER: readonly Finding["outcome"][] = [
  "runs",
  "bad_arguments",
  "cooldown",
  "not_permitted",
  "no_admin_account",
  "blocked",
  "sender_blocked",
  "plugin_off",
  "activity_closed",
  "longer_command",
  "not_indexed",
  "predicate_failed",
  "near_miss",
  "no_match",
];

/** Tries a message on dispatchers of its own, so that the fleet's counters and logs show nothing of it. */
export function explain(
  supposed: Supposed,
  all: readonly Hosted[],
  { services, instruments, access }: Hosting,
): Explanation {
  const { settings, accounts } = services;
  const message = messageOf(supposed, services);
  const { chat } = message;
  const matchers = all
    .filter(({ rule }) => rule.kind !== "notice" && rule.kind !== "request")
    .sort((a, b) => b.priority - a.priority);
  const quiet = {
    clock: instruments.clock,
    log: instruments.log.child({}, { level: "silent" }),
    metrics: new Metrics(),
  };

  const together = new Dispatcher<Hosted>(settings, quiet);
  for (const matcher of matchers) together.add(matcher);
  const isEligible = (matcher: Hosted) => !barOf(matcher, message) && (!matcher.during || matcher.during.isOpen(chat));
  const selection = access.isBlocked(message) ? [] : together.select(message, isEligible);
  const unindexed = new Dispatcher<Hosted>({ ...settings, matcherDispatchEnabled: false }, quiet);

  function find(matcher: Hosted): Finding {
    const selected = selection.find((one) => one.matcher === matcher);
    if (selected) return whenSelected(selected, message, services);

    const failures = () => quiet.metrics.count("dropped_total", "predicate_failed");
    const [before, remove] = [failures(), unindexed.add(matcher)];
    const fits = unindexed.select(message).length > 0;
    remove();
    if (failures() > before) return { outcome: "predicate_failed", why: "Its predicate throws, or returns a promise." };
    if (!fits) return whenUnfit(matcher, message, services);
    if (access.isBlocked(message)) return { outcome: "sender_blocked", why: "This person or chat is blocked." };
    const bar = barOf(matcher, message);
    if (bar === "plugin_off") return { outcome: bar, why: "Its plugin is off in this chat, or for this account." };
    if (bar) return notPermitted(matcher);
    if (!isEligible(matcher)) return { outcome: "activity_closed", why: "Its activity is not open in the chat." };
    const blocker = selection.find((one) => one.matcher.block && one.matcher.priority > matcher.priority)?.matcher;
    if (blocker) return { outcome: "blocked", why: `${blocker.name} has a higher priority, and blocks.` };
    return matcher.rule.kind === "command"
      ? { outcome: "longer_command", why: "A command with a longer name fits too." }
      : { outcome: "not_indexed", why: "Its predicate accepts this, but the index goes by its usage line." };
  }

  return {
    accounts: [...accounts.members(chat)].map((account) => ({
      account,
      responder: accounts.responderOf(chat) === account,
      silence: accounts.silence(account, chat) ?? null,
    })),
    matchers: matchers
      .map((matcher) => {
        const { owner, name, lane, priority } = matcher;
        return { plugin: owner.name, matcher: name, lane, priority, ...find(matcher) };
      })
      .sort((a, b) => ORDER.indexOf(a.outcome) - ORDER.indexOf(b.outcome)),
  };
}

function messageOf({ text, chat = "qq:group:1", user, mention }: Supposed, { accounts }: Services): Message {
  const platform = platformOf(chat);
  const account: AccountId = accounts.responderOf(chat) ?? [...accounts.members(chat)][0] ?? userId(platform, 1);
  const segments: Segment[] = [{ type: "text", text }];
  if (mention) segments.unshift({ type: "mention", user: account });
  const sender = { user: user ?? userId(platform, 2), name: "", role: "member" } as const;
  const unknowns = { id: "0", time: 0, sequence: undefined, raw: {}, quotesFleet: false };
  return { kind: "message", account, chat, segments, text, ...sender, ...unknowns };
}

function notPermitted({ permission = [] }: Hosted): Finding {
  const aside = permission.includes("admin") ? " The sender is taken for an ordinary member." : "";
  return { outcome: "not_permitted", why: `It needs the permission ${permission.join(" or ")}.${aside}` };
}

/** The checks of `MatcherRun`, in its order. */
function whenSelected(selected: Selected<Hosted>, message: Message, { accounts }: Services): Finding {
  const { matcher } = selected;
  const { chat } = message;
  if (matcher.permission && !matcher.owner.access.tells(matcher.permission, message)) return notPermitted(matcher);
  const members = [...accounts.members(chat)];
  const lacksAdmin = !isGroup(chat) || (members.length > 0 && !members.some((id) => accounts.isAdmin(id, chat)));
  if (matcher.needsAdmin && lacksAdmin) {
    return { outcome: "no_admin_account", why: "It needs an account that is an admin of the group." };
  }
  const parsed = parseArguments(selected);
  if (!parsed.ok) return { outcome: "bad_arguments", why: `The reply is its usage line. ${parsed.problem}` };
  if (matcher.owner.sharing.cooldowns.isRunning(cooldownName(matcher, message), "")) {
    return { outcome: "cooldown", why: "This person's cooldown is running." };
  }
  const why = {
    active: `It runs in the ${matcher.lane} lane${matcher.block ? ", and blocks lower priorities" : ""}.`,
    fanout: "It runs once for each account.",
    passive: "It sees every message.",
  };
  return { outcome: "runs", why: why[matcher.part] };
}

function whenUnfit({ rule }: Hosted, message: Message, { settings }: Services): Finding {
  const miss = (why: string): Finding => ({ outcome: "no_match", why });
  const either = (texts: readonly string[]) => texts.map((text) => JSON.stringify(text)).join(" or ");
  switch (rule.kind) {
    case "command": {
      const names = [rule.name, ...(rule.aliases ?? [])];
      const [prefix = ""] = settings.commandPrefixes;
      const [word = ""] = lineOf(message, settings.nicknames).text.toLowerCase().split(/\s/);
      const bare = word.replace(/^\p{P}+/u, "");
      const near = names.find((name) => distance(name.toLowerCase(), bare) <= Math.min(2, name.length / 2 - 0.25));
      if (near === undefined) return miss(`The text is not the command ${either(names.map((name) => prefix + name))}.`);
      return { outcome: "near_miss", why: `The text is close to its command, ${JSON.stringify(prefix + near)}.` };
    }
    case "exact":
      return miss(`The text is not ${either(rule.texts)}.`);
    case "prefix":
      return miss(`The text does not start with ${either(rule.texts)}.`);
    case "suffix":
      return miss(`The text does not end with ${either(rule.texts)}.`);
    case "keyword":
      return miss(`The text does not contain ${either(rule.texts)}.`);
    case "regex":
      return miss(`The text does not match ${rule.pattern}.`);
    case "addressed":
      return miss("The message does not mention, quote or name the bot.");
    default:
      return miss("Its predicate does not accept the message.");
  }
}
