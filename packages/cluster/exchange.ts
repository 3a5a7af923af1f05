import { CallError, type Calls, type Channel, type PeerId, type Procedure } from "#coordination";
import { type Clock, PendingCalls } from "#time";
import type { Membership } from "./membership.ts";
import type { Wire } from "./wire.ts";

const MAX_PENDING_CALLS = 16_384;

interface Envelope {
  readonly from: PeerId;
  readonly channel: string;
  readonly body: unknown;
}

interface Question {
  readonly id: number;
  readonly name: string;
  readonly request: unknown;
}

type Answer = { readonly id: number } & (
  | { readonly type: "progress" }
  | { readonly type: "result"; readonly result: unknown }
  | { readonly type: "error"; readonly message: string; readonly code: unknown }
);

type Handler = (request: never, progress: () => void) => unknown;

/** Channels and calls between the processes of a cluster. */
export class Exchange implements Calls {
  readonly #wire: Wire;
  readonly #members: Membership;
  readonly #listeners = new Map<string, Set<(body: never, from: PeerId) => void>>();
  readonly #handlers = new Map<string, Handler>();
  readonly #pending: PendingCalls<unknown>;
  readonly #open = new Map<number, { readonly to: PeerId; readonly onProgress: (() => void) | undefined }>();
  readonly #questions = this.channel<Question>("question");
  readonly #answers = this.channel<Answer>("answer");
  readonly #returns = this.channel<null>("return");
  #lastId = 0;

  constructor(wire: Wire, members: Membership, clock: Clock) {
    this.#wire = wire;
    this.#members = members;
    this.#pending = new PendingCalls(clock, () => unanswered("did not answer in time"));
    const receive = ({ from, channel, body }: Envelope) => {
      for (const listener of this.#listeners.get(channel) ?? []) listener(body as never, from);
    };
    wire.subscribe(`to.${members.self}`, receive);
    wire.subscribe("all", (envelope: Envelope) => envelope.from !== members.self && receive(envelope));
    this.#questions.listen((question, from) => void this.#answer(question, from));
    this.#answers.listen((answer) => this.#answered(answer));

    members.onMember(({ id }, live) => live || this.#giveUpOn(id, "is gone"));
    // A link can drop and return before its silence is noticed, and a question or its answer is then lost.
    this.#returns.listen((_, from) => this.#giveUpOn(from, "lost its link to NATS"));
    members.onChange(({ type }) => {
      if (type !== "link") return;
      if (members.connected) this.#returns.broadcast(null);
      else this.close();
    });
  }

  channel<Body>(channel: string): Channel<Body> {
    const publish = (subject: string, body: Body) =>
      this.#wire.publish(subject, { from: this.#members.self, channel, body } satisfies Envelope);
    return {
      send: (to, body) => publish(`to.${to}`, body),
      broadcast: (body) => publish("all", body),
      listen: (listener) => {
        const listeners = this.#listeners.get(channel) ?? new Set();
        this.#listeners.set(channel, listeners.add(listener));
        return () => void listeners.delete(listener);
      },
    };
  }

  procedure<Request, Result>(name: string): Procedure<Request, Result> {
    return {
      call: async (to, request, { timeoutMs, onProgress }) => {
        if (!this.#members.connected) throw new CallError("unreachable", "NATS is away.");
        if (!this.#members.isLive(to)) throw new CallError("unreachable", "The other process is gone.");
        if (this.#open.size >= MAX_PENDING_CALLS) throw new CallError("unreachable", "Too many calls are unanswered.");
        const id = ++this.#lastId;
        this.#questions.send(to, { id, name, request });
        this.#open.set(id, { to, onProgress });
        try {
          return (await this.#pending.expect(id, timeoutMs)) as Result;
        } finally {
          this.#open.delete(id);
        }
      },
      serve: (handler) => {
        this.#handlers.set(name, handler);
        return () => void this.#handlers.delete(name);
      },
    };
  }

  /** Ends the calls that are waiting. */
  close(): void {
    this.#pending.failAll(unanswered("can no longer be heard"));
  }

  #giveUpOn(peer: PeerId, why: string): void {
    for (const [id, { to }] of this.#open) if (to === peer) this.#pending.settle(id, unanswered(why));
  }

  async #answer({ id, name, request }: Question, caller: PeerId): Promise<void> {
    try {
      const handler = this.#handlers.get(name);
      if (!handler) throw new CallError("unreachable", `The other process does not serve "${name}".`);
      const result = await handler(request as never, () => this.#answers.send(caller, { id, type: "progress" }));
      this.#answers.send(caller, { id, type: "result", result });
    } catch (error) {
      const { message = String(error), code } = Object(error);
      this.#answers.send(caller, { id, type: "error", message, code });
    }
  }

  #answered(answer: Answer): void {
    if (answer.type === "progress") this.#open.get(answer.id)?.onProgress?.();
    else if (answer.type === "result") this.#pending.settle(answer.id, answer.result);
    else this.#pending.settle(answer.id, Object.assign(new Error(answer.message), { code: answer.code }));
  }
}

const unanswered = (what: string) => new CallError("unanswered", `The other process ${what}.`);
