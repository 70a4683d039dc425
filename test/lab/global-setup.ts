import { existsSync } from 'node:fs';
import { Lab } from './lab.ts';

/** Brings up the default lab. Servers and data that were there already belong to someone else, and are left. */
export default async function setup(): Promise<() => Promise<void>> {
  const lab = new Lab();
  const isRunning = (name: string): boolean => lab.layout.daemons.pid(name) !== undefined;
  const [hadServers, hadEngines] = [isRunning('namenode'), isRunning('hiveserver')];
  const hadData = existsSync(lab.run);
  const teardown = async (): Promise<void> => {
    if (!hadData) await lab.reset();
    else if (!hadServers) await lab.down();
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
