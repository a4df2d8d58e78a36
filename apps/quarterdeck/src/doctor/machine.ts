import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import {
  BASE_SETTINGS,
  type Check,
  checkHomeWritable,
  failedCheck,
  findProgram,
  parseDotenv,
  readTextIfExists,
  type Settings,
} from '@quarterdeck/base';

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

export function checkHome({ home }: Settings): Check {
  try {
    checkHomeWritable(home);
    return { name: 'home', status: 'ok', detail: home };
  } catch (error) {
    return failedCheck('home', error);
  }
}

/** This only asks `op` for its version: reading an item would raise a prompt and spend the account's quota. */
export async function checkOnePassword(settings: Settings): Promise<Check> {
  const { file, problem, env } = settings;
  const name = 'op';
  // A named pipe is not read again: each read may raise a prompt.
  const isReadable = file && !problem && fs.statSync(file).isFile();
  const entries = isReadable ? parseDotenv(readTextIfExists(file) ?? '', file) : [];
  const references = entries.filter(({ value }) => value.startsWith('op://')).map((entry) => entry.name);
  const op = findProgram('op', env.PATH);
  const version =
    op &&
    (await promisify(execFile)(op, ['--version'], { env, timeout: OP_TIMEOUT_MS }).then(
      ({ stdout }) => stdout.trim(),
      () => undefined,
    ));
  const install = 'Install the 1Password CLI';
  if (op && !version)
    return { name, status: 'warning', detail: `${op} does not run.`, repair: `${install} again.` };
  if (!file || references.length === 0)
    return { name, status: 'ok', detail: version || 'Not installed; only `quarterdeck secrets` needs it.' };
  // `secrets` reads references from a template alone, and knows nothing of our --dotenv.
  const template = path.join(path.dirname(file), '.env.tpl');
  const flags =
    settings.originOf(BASE_SETTINGS.dotenv) === 'flag' ? ` --template ${template} --out ${file}` : '';
  return {
    name,
    status: 'warning',
    detail: `These are op:// references, which count as not set: ${references.join(', ')}.`,
    repair: `${op ? 'Run' : `${install} and run`} \`quarterdeck secrets${flags}\` once these lines are also in ${template}, which it reads. Or write the values in.`,
  };
}
