import { authority, findAdminToken } from "#admin";
import { isLoopback, type Settings } from "#config";
import type { Logger } from "#telemetry";

/** Tells the operator what to paste into a client. */
export async function announce(
  log: Logger,
  settings: Settings,
  ports: { port: number; adminPort: number },
): Promise<void> {
  const url = (host: string) => `ws://${authority(host, ports.port)}/onebot/v11/ws`;
  const token = settings.onebotToken ? "with your OXHERD_ONEBOT_TOKEN" : "with no token";
  log.info(`Ready. In each OneBot client, add a reverse WebSocket to ${url(settings.host)} ${token}`);
  const opening = isLoopback(settings.host) ? "set OXHERD_HOST=0.0.0.0 and OXHERD_ONEBOT_TOKEN here, and " : "";
  log.info(
    `From a container, use ${url("host.docker.internal")} (on Linux, ${opening}run it with --add-host=host.docker.internal:host-gateway)`,
  );
  log.info(`The admin API is at http://${authority(settings.adminHost, ports.adminPort)}`);
  await offerSignIn(settings, ports.adminPort);
}

/** Never through the log, which is kept and shipped. A browser sends a fragment to no server. */
export async function offerSignIn({ adminHost, adminToken, dataDir }: Settings, adminPort: number): Promise<void> {
  const token = process.stdout.isTTY && adminToken === undefined && (await findAdminToken(dataDir));
  if (token)
    console.log(
      `\nSign in to the console: http://${authority(adminHost, adminPort)}/#token=${encodeURIComponent(token)}\n`,
    );
}
