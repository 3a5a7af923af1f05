import type { ZodRawShape } from "zod";
import type { Config } from "#config";
import type { PluginDefinition } from "#host";

export { z } from "zod";
export type { AccessRule } from "#access";
export type { AccountId, ActionError, ChatId, Content, Message, Notice, Request, Segment, UserId } from "#chat";
export { arg } from "#dispatch";
export type {
  Activity,
  EventContext,
  JobContext,
  MessageContext,
  NamedBuffer,
  PastMessage,
  Permission,
  Plugin,
  PluginDefinition,
  ReadonlyBuffer,
  State,
  TaskContext,
} from "#host";
export type { Translator } from "#i18n";
export type { Job } from "#jobs";
export type { Menu } from "#menus";
export { createSkills, type Skill, type SkillContext, SkillError, type Trace } from "#skills";

// Both only give types. They hold no state, as a compiled plugin may load its own copy of this package.
export const definePlugin = <Fields extends ZodRawShape = Record<never, never>>(
  plugin: PluginDefinition<Fields>,
): PluginDefinition<Fields> => plugin;
export const defineConfig = (config: Config): Config => config;
