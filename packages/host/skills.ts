import { type SkillPublisher, Skills, storedResults } from "#skills";
import type { Instruments } from "#telemetry";
import { confinedSkill } from "./confinement.ts";
import type { Services } from "./services.ts";

/** One engine for all plugins, in the handlers' own lanes. */
export function hostSkills({ settings, lanes, coordination, storage }: Services, instruments: Instruments): Skills {
  const results = storedResults(storage, instruments);
  return new Skills(settings, { lanes, claims: coordination.claims, results }, instruments);
}

/** A plugin's way to declare skills. It ends with `setup`, so that nothing escapes the check at the start. */
export function publisherFor(plugin: string, skills: Skills, isSettingUp: () => boolean): SkillPublisher {
  const publisher = skills.publisher(plugin);
  const open = () => {
    if (isSettingUp()) return publisher;
    throw new Error("Call `skill` and `useSkill` in the plugin's `setup`, and keep what they return.");
  };
  return {
    skill: (definition) => open().skill(confinedSkill(definition)),
    useSkill: (...use) => open().useSkill(...use),
  };
}
