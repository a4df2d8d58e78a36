import fs from 'node:fs';
import { type Check, failedCheck, passedSettingsCheck, type ServiceContext } from '@quarterdeck/base';
import { REBUILD } from '@quarterdeck/mcp-core';
import { wireForInspection } from './assistant.js';
import { pageFile } from './http/page.js';
import { rulesCheck } from './rules/doctor.js';
import { RulesFile } from './rules/rules-file.js';
import { SETTINGS } from './settings.js';
import { signInChecks } from './sign-in/checks.js';

/** The doctor's checks. They start no server, and spend none of the model's quota. */
export async function examine(context: ServiceContext): Promise<Check[]> {
  const { settings, redactor } = context;
  const checks: Check[] = [];
  try {
    const { database } = wireForInspection(context);
    checks.push(passedSettingsCheck(settings));
    checks.push({ name: 'database', status: 'ok', detail: await database.check() });
  } catch (error) {
    checks.push(failedCheck(checks.length === 0 ? 'settings' : 'database', error));
  }
  if (checks[0]?.status !== 'error')
    checks.push(...(await signInChecks(settings)), await rulesCheck(new RulesFile(context)));
  checks.push(
    fs.existsSync(pageFile('index.html'))
      ? { name: 'page', status: 'ok', detail: 'Built.' }
      : { name: 'page', status: 'error', detail: 'It is not built.', repair: REBUILD },
    settings.get(SETTINGS.apiKey)
      ? { name: 'model', status: 'ok', detail: 'GEMINI_API_KEY is set; it is not tried here.' }
      : {
          name: 'model',
          status: 'warning',
          detail: 'GEMINI_API_KEY is not set, so the page has boards and no chat.',
          repair: 'Put it in .env.',
        },
  );
  return redactor.maskFields(checks, { byShape: true });
}
