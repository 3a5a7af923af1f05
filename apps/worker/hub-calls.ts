import type { Inspector, Report } from "#admin";
import type { AccountId } from "#chat";
import type { Cluster } from "#cluster";
import type { Calls, Channel, PeerId } from "#coordination";
import type { SocketReport } from "#onebot";
import { SAY_MS } from "./inspector.ts";

const ASK_MS = 2000;

/** All that passes between a worker and the hubs. */
export const hubCalls = (calls: Calls) => ({
  reports: calls.channel<Report>("shard.report"),
  /** Each Telegram bot's shard. It only steers the bots' leases, which pass on without it too. */
  bots: calls.channel<[AccountId, string][]>("shard.bots"),
  /** The shard that should dial each OneBot client. Like the bots', it only steers. */
  dials: calls.channel<[string, string][]>("shard.dials"),
  sockets: calls.channel<SocketReport[]>("shard.sockets"),
  /** From the processes that run only jobs or stages, on which no account is placed. */
  sideReports: calls.channel<Report>("side.report"),
  setDraining: calls.procedure<boolean, void>("shard.drain"),
  /** Lets an account go, with any that share its socket, and answers whether it has connected again anywhere. */
  release: calls.procedure<AccountId, boolean>("shard.release"),
  inspection: inspection(calls),
});

export const toHubs =
  <Body>({ peers }: Cluster, channel: Channel<Body>) =>
  (report: Body): void => {
    for (const { id, role } of peers.members()) if (role === "hub") channel.send(id, report);
  };

function inspection(calls: Calls) {
  const question = <Name extends keyof Inspector>(name: Name, timeoutMs = ASK_MS) => {
    type Request = Parameters<Inspector[Name]>[0];
    type Result = Awaited<ReturnType<Inspector[Name]>>;
    const procedure = calls.procedure<Request, Result>(`shard.${name}`);
    return {
      serve: procedure.serve,
      of: (worker: PeerId) => (request: Request) => procedure.call(worker, request, { timeoutMs }),
    };
  };
  const [decisions, explain, skills] = [question("decisions"), question("explain"), question("skills")];
  const say = question("say", SAY_MS + ASK_MS);
  return {
    serve(inspector: Inspector): void {
      decisions.serve(inspector.decisions);
      explain.serve(inspector.explain);
      skills.serve(inspector.skills);
      say.serve(inspector.say);
    },
    of: (worker: PeerId): Inspector => ({
      decisions: decisions.of(worker),
      explain: explain.of(worker),
      skills: skills.of(worker),
      say: say.of(worker),
    }),
  };
}
