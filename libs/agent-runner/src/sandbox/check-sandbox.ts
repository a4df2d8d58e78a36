import { type Check, failedCheck, type Settings } from '@quarterdeck/base';
import { inheritedEnvironment } from '../agents/environment.js';
import { machineOf } from './machine.js';

/**
 * Whether this machine can give a sandbox. That it cannot is no fault unless a blueprint asks for one. An agent
 * whose profile does fails its own check.
 */
export async function checkSandbox(settings: Settings, blueprints: string[]): Promise<Check> {
  const name = 'sandbox';
  try {
    const { Bubblewrap } = await import('./bubblewrap.js');
    const { file } = await Bubblewrap.on(machineOf(settings, inheritedEnvironment(settings)));
    return { name, status: 'ok', detail: `available, with ${file}` };
  } catch (error) {
    const { detail, repair } = failedCheck(name, error);
    return blueprints.length > 0
      ? { name, status: 'error', detail: `${detail} These need one: ${blueprints.join(', ')}.`, repair }
      : { name, status: 'ok', detail: `No blueprint here needs one. ${detail} ${repair ?? ''}`.trim() };
  }
}
