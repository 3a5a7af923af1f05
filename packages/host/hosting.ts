import type { Access } from "#access";
import type { Jobs } from "#jobs";
import type { Skills } from "#skills";
import type { TracedInstruments } from "#telemetry";
import type { Cancel } from "#time";
import type { AccessRules } from "./access.ts";
import type { HostedMenus } from "./dialogue/menus.ts";
import type { Prompts } from "./dialogue/prompts.ts";
import type { Hooks } from "./hooks.ts";
import type { Languages } from "./languages.ts";
import type { Hosted } from "./matcher.ts";
import type { Owner, Services } from "./services.ts";
import type { Activities } from "./sharing/activity.ts";
import type { Sharing } from "./sharing/sharing.ts";
import type { Schedules } from "./tasks/schedules.ts";
import { prefetch } from "./tasks/tasks.ts";
import type { Threads } from "./tasks/threads.ts";
import { PluginMeter } from "./watching/plugin-meter.ts";
import type { RunRecord } from "./watching/run-record.ts";
import type { Sites } from "./watching/sites.ts";
import type { UnitOfWork } from "./work.ts";

/** What a plugin's scope needs of its host. */
export interface Hosting {
  readonly services: Services;
  readonly instruments: TracedInstruments;
  readonly work: UnitOfWork;
  readonly sharing: Sharing;
  readonly prompts: Prompts;
  readonly hooks: Hooks;
  readonly threads: Threads;
  readonly schedules: Schedules;
  readonly skills: Skills;
  readonly jobs: Jobs;
  readonly languages: Languages;
  readonly menus: HostedMenus;
  readonly record: RunRecord;
  readonly sites: Sites;
  readonly activities: Activities;
  readonly access: Access;
  readonly accessRules: AccessRules;
  add(matcher: Hosted): Cancel;
  help: Owner["help"];
}

/** What one plugin's running code sees of the host. */
export function ownerOf(plugin: Pick<Owner, "name" | "whenBusy" | "enabled">, hosting: Hosting): Owner {
  const { access, help, services, work, sharing, languages, skills, record, prompts, hooks } = hosting;
  const { clock, log, metrics } = hosting.instruments;
  const owner: Owner = {
    name: plugin.name,
    whenBusy: plugin.whenBusy,
    enabled: plugin.enabled,
    access,
    help,
    services,
    work,
    sharing,
    languages,
    skills,
    record,
    prompts,
    hooks,
    clock,
    log: log.child({ plugin: plugin.name }),
    meter: new PluginMeter(plugin.name, metrics, clock),
    prefetch: (task, lane) => prefetch(owner, task, lane),
  };
  return owner;
}
