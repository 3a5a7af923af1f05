import { pace, say, startTraffic } from "../faults/traffic.ts";
import { FakeQQ } from "../support/fleet.js";
import { SURVIVOR } from "./faults.ts";

const DIALECTS = ["napcat", "napcat-old", "llbot", "gocq", "lagrange"];
const range = (length) => Array.from({ length }, (_, i) => i);

/** Twelve accounts and a stuck one, with their chats and all that is said there. */
export async function startQQ({ url, cli }, cleanUp) {
  const qq = new FakeQQ({ url, redialMs: 1000 });
  cleanUp(() => qq.close());
  const accounts = qq.accounts(...range(12).map((i) => DIALECTS[i % DIALECTS.length]));
  const [stuck] = qq.accounts("napcat");
  const shared = range(24).map((i) => qq.group([0, 1, 2, 4].map((k) => accounts[(i + k) % accounts.length])));
  const lone = accounts.map((account) => qq.group([account]));
  const friends = accounts.map((account) => account.chatWith("friend"));
  const withStuck = range(4).map((i) => qq.group([stuck, accounts[i], accounts[i + 4]]));
  // It would never read that it is to move, which ends a rebalance.
  await cli("accounts", "pin", `qq:${stuck.id}`, SURVIVOR);
  await qq.connect();
  await stuck.called("get_group_list");
  // What lies in its socket is read after all when that closes.
  for (const action of ["send_group_msg", "send_private_msg"]) stuck.override(action, () => {});

  const streams = [
    { name: "shared groups", chats: shared, perSecond: 20 },
    { name: "groups of one account", chats: lone, perSecond: 4 },
    { name: "private chats", chats: friends, perSecond: 4 },
    { name: "stored", chats: shared, perSecond: 2, command: "/store" },
    { name: "with the stuck account", chats: withStuck, perSecond: 1 },
  ].map(({ name, chats, ...options }) => ({ name, ...startTraffic(chats, options) }));

  const groups = [...shared, ...lone, ...withStuck];
  const everywhere = (perSecond, text) =>
    pace(perSecond, (i) => say(groups[i % groups.length], `${text} ${i % 500}`, `${text} ${i}`));
  const stops = [
    everywhere(50, "chatter"),
    // Enough to keep `remote` full, and a few slots of `command` taken.
    everywhere(1, "/hang-remotely"),
    everywhere(0.1, "/hang"),
    // It never reads, also after it has dialled again.
    pace(1, () => {
      if (stuck.connected) stuck.hang({ stillWrites: true });
      stuck.chatWith("friend").say("/echo never read");
    }),
  ];

  return {
    accounts,
    stuck,
    streams,
    async stop() {
      for (const stop of stops) stop();
      stuck.disconnect();
      return Promise.all(streams.map(async (stream) => ({ name: stream.name, ...(await stream.stop()) })));
    },
  };
}
