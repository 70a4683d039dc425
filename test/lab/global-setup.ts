import { Lab } from './lab.ts';

/** Brings up the default lab. One that was up already belongs to whoever started it, and is left running. */
export default async function setup(): Promise<() => Promise<void>> {
  const lab = new Lab();
  const isRunning = (name: string): boolean => lab.layout.daemons.pid(name) !== undefined;
  const [hadServers, hadEngines] = [isRunning('namenode'), isRunning('hiveserver')];
  const teardown = async (): Promise<void> => {
    if (!hadServers) await lab.down();
    else if (!hadEngines) await lab.engines.down();
  };
  try {
    await lab.up({ engines: true });
  } catch (error) {
    await teardown();
    throw error;
  }
  return teardown;
}
