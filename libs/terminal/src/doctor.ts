import { type Check, failedCheck, toAppError } from '@quarterdeck/base';
import type { Command } from 'commander';
import { type Paint, paintFor, paintState, screenOf, type Terminal } from './terminal.js';
import { beside } from './text.js';

/** Details and repairs are wrapped in their column if the screen's width is given. */
export function formatChecks(checks: Check[], paint: Paint, screenWidth = Infinity): string {
  const width = Math.max(...checks.map(({ name }) => name.length));
  const line = (label: string, text: string): string =>
    screenWidth === Infinity ? label + text : beside(label, text, screenWidth);
  return checks
    .flatMap(({ name, status, detail, repair }) => [
      line(`${paintState(status, paint)}${' '.repeat(9 - status.length)}${name.padEnd(width)}  `, detail),
      ...(repair ? [line(' '.repeat(width + 11), `${paint('bold', 'Repair:')} ${repair}`)] : []),
    ])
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
        if (!toAppError(error)) throw error;
        return [failedCheck('settings', error)];
      });
      stdout.write(
        `${json ? JSON.stringify({ checks }, null, 2) : formatChecks(checks, paintFor(stdout, env), screenOf(stdout, env)?.width)}\n`,
      );
      setExitStatus(checks.some((check) => check.status === 'error') ? 1 : 0);
    });
}
