import type { Access, AccessSettings, Enabled } from "#access";
import type { Accounts } from "#accounts";
import type { Coordination } from "#coordination";
import type { DispatchSettings } from "#dispatch";
import type { Delivery, Policy, Responders } from "#gate";
import type { LanguageSettings } from "#i18n";
import type { JobSettings } from "#jobs";
import type { LaneName, Lanes, Overload } from "#lanes";
import type { MenuSettings } from "#menus";
import type { Outbound } from "#outbound";
import type { Queues } from "#queues";
import type { SkillSettings, Skills } from "#skills";
import type { Storage } from "#storage";
import type { Logger } from "#telemetry";
import type { Clock } from "#time";
import type { WhenBusy } from "./api.ts";
import type { Handler, HelpEntry, TaskContext } from "./context-api.ts";
import type { Prompts } from "./dialogue/prompts.ts";
import type { Hooks } from "./hooks.ts";
import type { Languages } from "./languages.ts";
import type { Hosted } from "./matcher.ts";
import type { Sharing } from "./sharing/sharing.ts";
import type { PluginMeter } from "./watching/plugin-meter.ts";
import type { RunRecord } from "./watching/run-record.ts";
import type { Outbox, UnitOfWork } from "./work.ts";

/** The parts of the runtime that the host puts at plugins' disposal. */
export interface Services {
  readonly settings: AccessSettings & DispatchSettings & LanguageSettings & MenuSettings & JobSettings & SkillSettings;
  readonly accounts: Accounts;
  readonly coordination: Coordination;
  readonly responders: Responders;
  readonly lanes: Lanes;
  readonly overload: Overload;
  readonly outbound: Outbound;
  readonly storage: Storage;
  readonly queues: Queues;
  readonly outbox: Outbox;
  readonly gate: { claimForPassives(delivery: Delivery<Policy>): true | Promise<boolean> };
}

/** A loaded plugin, as its running code needs it. */
export interface Owner {
  readonly name: string;
  readonly whenBusy?: WhenBusy | undefined;
  readonly enabled: Enabled;
  readonly access: Access;
  readonly log: Logger;
  readonly clock: Clock;
  readonly services: Services;
  readonly work: UnitOfWork;
  readonly record: RunRecord;
  readonly meter: PluginMeter;
  readonly sharing: Sharing;
  readonly prompts: Prompts;
  readonly hooks: Hooks;
  readonly languages: Languages;
  readonly skills: Skills;
  help(preferred?: readonly string[], shows?: (matcher: Hosted) => boolean): HelpEntry[];
  prefetch(work: Handler<TaskContext>, lane: LaneName | undefined): void;
}
