// Any number of matchers of one kind, in place of the reference workload's, and the texts that call them.

// Names open with characters that the chatter is full of, so that the index cannot pass over it at a glance.
const HEADS = [..."早周开来笑真我下好什更离睡这稳", "ok", "ni", "wa", "th", "br"];
const TAILS = [..."签运卡图歌猫茶鱼塔剑星雨山风花月云雪火石"];

/** No name is part of another, or of any chatter. */
export function nameAt(index) {
  const digits = [index / HEADS.length, index / HEADS.length / TAILS.length].map(Math.floor);
  return HEADS[index % HEADS.length] + digits.map((digit) => TAILS[digit % TAILS.length]).join("");
}

// An exact text has no room for a ticket, so the sender's name is the ticket.
const answer = (ctx) => ctx.reply(`ok ${ctx.event.name}`);

/** For each kind, how a matcher is registered and how it is called, given a name and a line of chatter. */
const SINGLE = {
  command: [(plugin, name) => plugin.command(name, answer), (name, line) => `/${name} ${line}`],
  exact: [(plugin, name) => plugin.exact(name, answer), (name) => name],
  prefix: [(plugin, name) => plugin.prefix(name, answer), (name, line) => `${name} ${line}`],
  suffix: [(plugin, name) => plugin.suffix(name, answer), (name, line) => `${line} ${name}`],
  keyword: [(plugin, name) => plugin.keyword(name, answer), (name, line) => `${line} ${name} ${line}`],
  regex: [
    (plugin, name) => plugin.regex(new RegExp(`(?:^|\\s)${name}\\s*(\\d+)次?`, "i"), answer),
    (name, line) => `${line} ${name} 12次`,
  ],
  predicate: [
    (plugin, name) => plugin.when(({ text }) => text.endsWith("?"), { prefixes: [name] }, answer),
    (name, line) => `${name} ${line}?`,
  ],
};

export const KINDS = [...Object.keys(SINGLE), "mixed"];

function matcherAt(kind, index) {
  const all = Object.values(SINGLE);
  return SINGLE[kind] ?? all[index % all.length];
}

export const register = (plugin, kind, index) => matcherAt(kind, index)[0](plugin, nameAt(index));
export const callOf = (kind, index, line) => matcherAt(kind, index)[1](nameAt(index), line);
