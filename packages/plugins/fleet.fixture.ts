import { onTestFinished } from "vitest";
import { createFleet } from "../../apps/testing/index.ts";

/** A fleet that is closed with its test, and a group of it whose admin is Ann. */
export async function fleetWith(plugins, options = {}) {
  const fleet = await createFleet({ plugins, ...options });
  onTestFinished(fleet.close);
  return { fleet, group: fleet.group({ admins: ["ann"] }) };
}
