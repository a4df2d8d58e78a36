import type { Command } from 'commander';
import { isToolError, messageOf } from '../errors.js';
import type { Check } from '../server/definition.js';
import type { Runtime } from '../server/runtime.js';
import type { Settings } from '../settings/settings.js';
import { linkedController } from '../waiting.js';
import { type Paint, paintFor, paintState, type Terminal } from './terminal.js';

const LIMIT_MS = 45_000;

/** The check that a thrown error amounts to. */
export function failedCheck(name: string, error: unknown): Check {
  return {
    name,
    status: 'error',
    detail: messageOf(error),
    repair: isToolError(error) ? error.hint : undefined,
  };
}

export function soundSettings({ file }: Settings): Check {
  return { name: 'settings', status: 'ok', detail: file ?? 'from the environment; no .env file' };
}

export async function runChecks<Services>(runtime: Runtime<Services>, signal: AbortSignal): Promise<Check[]> {
  const { settings, redactor } = runtime.context;
  const checks: Check[] = [];
  const { controller, release } = linkedController(signal);
  const timer = setTimeout(() => controller.abort(new Error('No answer within 45 s.')), LIMIT_MS);
  try {
    const services = await runtime.services();
    checks.push(soundSettings(settings));
    checks.push(...(await runtime.definition.doctor(services, controller.signal)));
  } catch (error) {
    checks.push(failedCheck(checks.length === 0 ? 'settings' : 'backend', error));
  } finally {
    clearTimeout(timer);
    release();
  }
  return redactor.cleanDeep(checks);
}

export function formatChecks(checks: Check[], paint: Paint): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  return checks
    .map(({ name, status, detail, repair }) => {
      const line = `${paintState(status, paint)}${' '.repeat(9 - status.length)}${name.padEnd(width)}  ${detail}`;
      return repair ? `${line}\n${' '.repeat(width + 11)}${paint('bold', 'Repair:')} ${repair}` : line;
    })
    .join('\n');
}

/** The `doctor` verb. If `examine` throws, the settings were unusable, which is a failed check too. */
export function addDoctorCommand(
  program: Command,
  { stdout, env }: Terminal,
  setExitStatus: (status: number) => void,
  examine: () => Promise<Check[]>,
): void {
  program
    .command('doctor')
    .description('Check the settings and the backend, and print each repair.')
    .option('--json', 'Print the checks as JSON.')
    .action(async ({ json }: { json?: boolean }) => {
      const checks = await examine().catch((error: unknown) => {
        if (!isToolError(error)) throw error;
        return [failedCheck('settings', error)];
      });
      stdout.write(
        `${json ? JSON.stringify({ checks }, null, 2) : formatChecks(checks, paintFor(stdout, env))}\n`,
      );
      setExitStatus(checks.some((check) => check.status === 'error') ? 1 : 0);
    });
}
