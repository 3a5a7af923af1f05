import { authority } from "#admin";
import { isLoopback, type Settings } from "#config";
import type { Logger } from "#telemetry";

/** Tells the operator what to paste into a client. */
export function announce(log: Logger, settings: Settings, ports: { port: number; adminPort: number }): void {
  const url = (host: string) => `ws://${authority(host, ports.port)}/onebot/v11/ws`;
  const token = settings.onebotToken ? "with your OXHERD_ONEBOT_TOKEN" : "with no token";
  log.info(`Ready. In each OneBot client, add a reverse WebSocket to ${url(settings.host)} ${token}`);
  const opening = isLoopback(settings.host) ? "set OXHERD_HOST=0.0.0.0 and OXHERD_ONEBOT_TOKEN here, and " : "";
  log.info(
    `From a container, use ${url("host.docker.internal")} (on Linux, ${opening}run it with --add-host=host.docker.internal:host-gateway)`,
  );
  log.info(`The admin API is at http://${authority(settings.adminHost, ports.adminPort)}`);
}
