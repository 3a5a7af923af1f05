type Step = () => unknown;

/**
 * Starts a service part by part. `onStop` records how to stop each, and they stop in reverse: when the result's `stop`
 * is called, or at once if a later part fails to start. `isReady` is true from the end of the start until the stop begins.
 */
export async function startUp<T extends object>(
  start: (onStop: (step: Step) => void, isReady: () => boolean) => Promise<T>,
): Promise<T & { stop(): Promise<void> }> {
  const steps: Step[] = [];
  let ready = false;
  const stop = async () => {
    ready = false;
    for (const step of steps.splice(0)) await step();
  };
  const onStop = (step: Step) => steps.unshift(step);
  try {
    const started = await start(onStop, () => ready);
    ready = true;
    return { ...started, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
