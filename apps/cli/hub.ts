import { authority } from "#admin";
import { startHub } from "#hub";
import { offerSignIn } from "./addresses.ts";
import { type GlobalOptions, instrumentsFor } from "./project.ts";
import { runService } from "./service.ts";
import { openSettings } from "./settings.ts";

export async function hub(options: GlobalOptions): Promise<void> {
  const settings = await openSettings(options);
  const instruments = await instrumentsFor(settings);
  await runService(instruments.log, async () => {
    const running = await startHub({ settings }, instruments);
    instruments.log.info(`Ready. The admin API is at http://${authority(settings.adminHost, running.adminPort)}`);
    await offerSignIn(settings, running.adminPort);
    return running;
  });
}
