// A command for each feature, on the public API. Each ends with one message to the chat that asked.
import { definePlugin, z } from "oxherd";
import { publish } from "../skills/graphs.js";
import { AUDIENCE, bagOf, graphOf, phrase, range } from "./inputs.js";

const SIZES = [10, 100];
const plugin = (name, setup) => definePlugin({ name, setup });
const sum = (numbers) => numbers.reduce((total, n) => total + n, 1);

const sends = plugin("sends", (plugin) => {
  plugin.command("plain", (ctx) => ctx.reply(`ok ${ctx.rest}`));
  plugin.command("where", (ctx) => ctx.reply(`ok ${process.pid}`));
  plugin.command("send", { args: { times: z.int(), words: z.int(), chat: z.string() } }, async (ctx) => {
    const { times, words, chat } = ctx.args;
    const text = phrase(words, times);
    await Promise.all(range(times).map(async () => (await ctx.send(chat, text)).delivered()));
    await ctx.reply("ok");
  });
});

const state = plugin("state", (plugin) => {
  const item = z.object({ id: z.int(), name: z.string(), count: z.int(), worn: z.boolean() });
  const bag = z.object({ uses: z.int(), items: z.array(item) });
  const total = plugin.state("plugin", z.int().default(0));
  plugin.command("total", async (ctx) => ctx.reply(`ok ${await ctx.update(total, (n) => n + 1)}`));
  for (const size of SIZES) {
    const bags = plugin.state("person", bag.default(bagOf(size)), { name: `bag${size}` });
    plugin.command(`read${size}`, async (ctx) => ctx.reply(`ok ${(await ctx.get(bags)).uses}`));
    plugin.command(`write${size}`, async (ctx) => {
      const { uses } = await ctx.update(bags, (bag) => ({ ...bag, uses: bag.uses + 1 }));
      await ctx.reply(`ok ${uses}`);
    });
  }
});

const application = (name, buttons, depth) =>
  plugin(name, (plugin) => {
    const labels = range(buttons).map((i) => `${phrase(3, i)} ${i}`);
    const list = plugin.menu({
      name: "list",
      state: z.object({ level: z.int().default(1), picks: z.int().default(0) }),
      steps: {
        choose(step) {
          const { level, picks } = step.state;
          if (level < depth) return step.push(list, { level: level + 1 });
          step.say(`ok ${picks}`);
          for (const label of labels) step.button(label, () => step.set({ picks: picks + 1 }));
        },
      },
    });
    plugin.application(list, { title: name, command: name });
  });

const jobs = plugin("jobs", (plugin) => {
  const options = { payload: z.string(), concurrency: 32 };
  const answer = plugin.job("answer", options, (ctx) => ctx.reply(`ok ${ctx.payload}`));
  plugin.command("job", (ctx) => ctx.enqueue(answer, ctx.rest));

  const args = { count: z.int() };
  const enqueue = (ctx, job, options) =>
    Promise.all(range(ctx.args.count).map((i) => ctx.enqueue(job, phrase(5, i), options)));
  plugin.command("later", { args }, async (ctx) => {
    await enqueue(ctx, answer, { delay: "1d" });
    await ctx.reply("ok");
  });

  let left = 0;
  const silent = plugin.job("silent", options, (ctx) => --left === 0 && ctx.reply("ok"));
  plugin.command("backlog", { args }, (ctx) => {
    left += ctx.args.count;
    return enqueue(ctx, silent);
  });

  plugin.command("broadcast", { args }, (ctx) => {
    const chats = AUDIENCE.slice(0, ctx.args.count).map((id) => `qq:group:${id}`);
    return ctx.broadcast(chats, phrase(20, 1), { every: 0 });
  });
});

const skills = plugin("skills", (plugin) => {
  const work = async ({ needs }) => sum(Object.values(needs));
  const idempotent = { key: (input) => input, ttl: "1h" };
  const KINDS = {
    graph: { run: work },
    signals: { run: (ctx) => ctx.signal.aborted || work(ctx) },
    once: { run: work, idempotent },
  };
  for (const size of SIZES) {
    const graph = graphOf(size);
    for (const [kind, definition] of Object.entries(KINDS)) {
      const target = publish(plugin, `${kind}${size}`, graph, () => definition);
      plugin.command(`${kind}${size}`, async (ctx) => ctx.reply(`ok ${await ctx.run(target, ctx.rest)}`));
    }
    plugin.command(`promises${size}`, async (ctx) => {
      const results = {};
      for (const node in graph) results[node] = Promise.all(graph[node].map((need) => results[need])).then(sum);
      await ctx.reply(`ok ${await results.n0}`);
    });
  }
});

export default [
  sends,
  state,
  jobs,
  skills,
  application("few", 5, 2),
  application("many", 50, 2),
  application("deep", 5, 18),
];
