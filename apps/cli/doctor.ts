import { type Project, secretsIn } from "#config";
import { type Check, checksFor, type Finding } from "./doctor-checks.ts";
import { describeFailure } from "./failure.ts";
import { type GlobalOptions, readProject } from "./project.ts";
import { openSettings } from "./settings.ts";
import { finish, plain } from "./terminal.ts";

/** A shorter one would also match ordinary words. */
const SHORTEST_SECRET = 4;
const PASSWORD_IN_URL = /(?<=:\/\/)[^\s/]*(?=@)/g;

export async function doctor(options: GlobalOptions & { readonly json?: boolean }): Promise<void> {
  const loaded = await readProject(options).catch((error: unknown) => ({ error }));
  // A broken plugin should not hide what else is wrong.
  const settings = "error" in loaded ? await openSettings(options).catch(() => undefined) : loaded.settings;
  const others = await Promise.all((settings ? checksFor(settings) : []).map(run));

  const ofEnvironment = Object.entries(process.env).filter(([name]) => /TOKEN|KEY|SECRET|PASSWORD/i.test(name));
  const secrets = [...(settings ? secretsIn(settings) : []), ...ofEnvironment.map(([, value = ""]) => value)]
    .filter((secret) => secret.length >= SHORTEST_SECRET)
    .sort((a, b) => b.length - a.length);
  const hide = (text: string) =>
    secrets.reduce((rest, secret) => rest.replaceAll(secret, "[hidden]"), text.replace(PASSWORD_IN_URL, "[hidden]"));
  const findings = [...aboutConfig(loaded), ...others.flat()].map((one) => ({ ...one, text: plain(hide(one.text)) }));

  const problems = findings.filter(({ level }) => level === "fail").length;
  const verdict = problems === 0 ? "Nothing is wrong." : `${problems} to mend.`;
  const output = options.json ? JSON.stringify(findings) : `${findings.map(lineOf).join("\n")}\n\n${verdict}`;
  finish(output, problems === 0 ? 0 : 1);
}

function aboutConfig(loaded: Project | { error: unknown }): Finding[] {
  if ("error" in loaded) return [{ level: "fail", subject: "config", text: describeFailure(loaded.error) }];
  const names = loaded.plugins.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  return [
    twice
      ? { level: "fail", subject: "config", text: `Two plugins are named "${twice}". Remove or rename one.` }
      : { level: "ok", subject: "config", text: `Plugins: ${names.join(", ") || "none"}.` },
    ...loaded.warnings.map((text) => ({ level: "warn", subject: "config", text }) as const),
  ];
}

function run({ subject, look, advice = "" }: Check): Promise<Finding[]> {
  return look().then(
    (findings) => findings.map((finding) => ({ subject, ...finding })),
    (error) => {
      const why = (error.message || `${error.code}`).replace(/\.?$/, ".");
      return [{ level: "fail", subject, text: `${why} ${advice}`.trim() }];
    },
  );
}

function lineOf({ level, subject, text }: Finding): string {
  const head = `${(level === "ok" ? level : level.toUpperCase()).padEnd(6)}${subject.padEnd(10)}`;
  return head + text.replaceAll("\n", `\n${" ".repeat(head.length)}`);
}
