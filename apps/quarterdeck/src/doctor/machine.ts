import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import {
  type Check,
  type Environment,
  findBin,
  parseDotenv,
  readManifest,
  readTextIfExists,
  type Settings,
} from '@quarterdeck/mcp-core';
import { failedCheck } from '@quarterdeck/mcp-core/cli';
import type { Context } from '../context.js';
import { findOnPath } from '../programs.js';
import { ASSISTANT } from '../servers.js';

const OLDEST_NODE = '20.19';
const OP_TIMEOUT_MS = 10_000;

export function checkNode(version: string): Check {
  return version.localeCompare(OLDEST_NODE, 'en', { numeric: true }) >= 0
    ? { name: 'Node', status: 'ok', detail: version }
    : { name: 'Node', status: 'error', detail: version, repair: `Install Node ${OLDEST_NODE} or later.` };
}

export function checkSettings({ problem, file, home }: Settings): Check {
  const name = 'settings';
  if (problem) return failedCheck(name, problem);
  if (!file)
    return { name, status: 'ok', detail: `From the environment; ${path.join(home, '.env')} would be read.` };
  const stat = fs.statSync(file);
  const isExposed =
    process.platform !== 'win32' && stat.isFile() && stat.size > 0 && (stat.mode & 0o044) !== 0;
  return isExposed
    ? { name, status: 'warning', detail: `Other users may read ${file}.`, repair: 'Run `chmod 600` on it.' }
    : { name, status: 'ok', detail: file };
}

/** It only asks for the version: reading an item would raise a prompt and spend the account's quota. */
export async function checkOnePassword({ file, problem, env }: Settings): Promise<Check> {
  const name = 'op';
  const entries = file && !problem ? parseDotenv(readTextIfExists(file) ?? '', file) : [];
  const references = entries.filter(({ value }) => value.startsWith('op://')).map((entry) => entry.name);
  const op = findOnPath('op', env);
  const version =
    op &&
    (await promisify(execFile)(op, ['--version'], { env, timeout: OP_TIMEOUT_MS }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    ));
  const install = 'Install the 1Password CLI';
  if (op && !version)
    return { name, status: 'warning', detail: `${op} does not run.`, repair: `${install} again.` };
  if (references.length === 0)
    return { name, status: 'ok', detail: version || 'Not installed; only `quarterdeck secrets` needs it.' };
  return {
    name,
    status: 'warning',
    detail: `These are op:// references, which count as not set: ${references.join(', ')}.`,
    repair: `${op ? 'Run' : `${install} and run`} \`quarterdeck secrets\`, or write the values in.`,
  };
}

export async function checkAssistant(
  settings: Settings,
  env: Environment,
  { root, signal }: Context,
): Promise<Check[]> {
  const ownSettings = async (): Promise<Check[]> => {
    const { problem } = await readManifest(findBin(root, ASSISTANT), env, signal);
    return problem
      ? [{ name: 'settings', status: 'error', detail: problem.message, repair: problem.hint }]
      : [];
  };
  return [
    ...(await ownSettings().catch((error: unknown) => [failedCheck('program', error)])),
    fs.existsSync(path.join(root, 'dist/assistant-web/index.html'))
      ? { name: 'page', status: 'ok', detail: 'Built.' }
      : {
          name: 'page',
          status: 'error',
          detail: 'It is not built.',
          repair: 'Run `npm run build` in the checkout, or install the package again.',
        },
    settings.get('GEMINI_API_KEY')
      ? { name: 'model', status: 'ok', detail: 'GEMINI_API_KEY is set; it is not tried here.' }
      : {
          name: 'model',
          status: 'warning',
          detail: 'GEMINI_API_KEY is not set, so the page has boards and no chat.',
          repair: 'Put it in .env.',
        },
  ];
}
