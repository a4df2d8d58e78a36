import { isToolError, messageOf } from '../errors.js';
import type { Check } from '../server/definition.js';
import type { Runtime } from '../server/runtime.js';
import { linkedController } from '../waiting.js';
import { type Paint, paintState } from './terminal.js';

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

export async function runChecks<Services>(runtime: Runtime<Services>, signal: AbortSignal): Promise<Check[]> {
  const { settings, redactor } = runtime.context;
  const checks: Check[] = [];
  const { controller, release } = linkedController(signal);
  const timer = setTimeout(() => controller.abort(new Error('No answer within 45 s.')), LIMIT_MS);
  try {
    const services = await runtime.services();
    checks.push({
      name: 'settings',
      status: 'ok',
      detail: settings.file ?? 'from the environment; no .env file',
    });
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
