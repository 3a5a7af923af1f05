type Step = () => unknown;

/**
 * Starts a service part by part. `onStop` records how to stop each, and they stop in reverse: when the result's `stop`
 * is called, or at once if a later part fails to start.
 */
export async function startUp<T extends object>(
  start: (onStop: (step: Step) => void) => Promise<T>,
): Promise<T & { stop(): Promise<void> }> {
  const steps: Step[] = [];
  const stop = async () => {
    for (const step of steps.splice(0)) await step();
  };
  try {
    return { ...(await start((step) => steps.unshift(step))), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
