import { type Check, failedCheck, toAppError } from '@quarterdeck/base';
import type { Command } from 'commander';
import { type Paint, paintFor, paintState, type Terminal } from './terminal.js';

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
        if (!toAppError(error)) throw error;
        return [failedCheck('settings', error)];
      });
      stdout.write(
        `${json ? JSON.stringify({ checks }, null, 2) : formatChecks(checks, paintFor(stdout, env))}\n`,
      );
      setExitStatus(checks.some((check) => check.status === 'error') ? 1 : 0);
    });
}
