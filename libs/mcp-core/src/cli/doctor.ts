import {
  AppError,
  type Check,
  failedCheck,
  maskUrlPasswords,
  passedSettingsCheck,
  withTimeLimit,
} from '@quarterdeck/base';
import type { Runtime } from '../server/runtime.js';

const LIMIT_MS = 45_000;

const onTimeout = (): AppError =>
  new AppError('timeout', 'No answer within 45 s.', {
    hint: 'Check that the backend is running and reachable.',
  });

export async function runChecks<Services>(runtime: Runtime<Services>, signal: AbortSignal): Promise<Check[]> {
  const { settings, redactor } = runtime.context;
  const checks: Check[] = [];
  try {
    await withTimeLimit({ ms: LIMIT_MS, signal, onTimeout }, async (limited) => {
      const services = await runtime.services();
      checks.push(passedSettingsCheck(settings));
      checks.push(...(await runtime.definition.doctor(services, limited)));
    });
  } catch (error) {
    checks.push(failedCheck(checks.length === 0 ? 'settings' : 'backend', error));
  }
  return redactor.maskFields(checks).map((check) => ({ ...check, detail: maskUrlPasswords(check.detail) }));
}
