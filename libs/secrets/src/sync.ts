import fs from 'node:fs';
import path from 'node:path';
import { AppError, type Environment, Redactor, systemCode, writeFileAtomically } from '@quarterdeck/base';
import pLimit from 'p-limit';
import { type DotenvFile, readDotenvFile, valuesOf, withValues } from './dotenv-file.js';
import { type Failure, type ReadOptions, readReference } from './one-password.js';
import { fillReferences, hasStrayReference, referencesIn } from './references.js';

const CONCURRENT_READS = 4;
const NO_FILE: DotenvFile = { text: '', entries: [] };

export interface SyncOptions {
  template: string;
  out: string;
  /** Only these variables of the template; by default all. */
  only?: readonly string[];
  /** What `op` runs with, PATH included. */
  env: Environment;
  /** For each `op read`. */
  timeoutSeconds: number;
  signal?: AbortSignal;
}

/** Names only: a result never holds a value. */
export interface SyncSucceeded {
  ok: true;
  variables: { name: string; outcome: 'fetched' | 'empty' | 'copied' | 'kept' }[];
  /** References in the output file that the template does not cover. */
  unresolved: string[];
  /** Variables of the template with an op:// that is not written as a reference. */
  stray: string[];
}

export interface SyncFailed {
  ok: false;
  failures: (Failure & { names: string[]; reference: string })[];
}

export type SyncResult = SyncSucceeded | SyncFailed;

function readTemplate({ template, out, only }: SyncOptions): Map<string, string> {
  const file = readDotenvFile(template);
  if (!file) {
    throw new AppError('not_found', `The template ${template} does not exist.`, {
      hint: 'Name an existing file with --template.',
    });
  }
  if (fs.existsSync(out) && fs.realpathSync(out) === fs.realpathSync(template)) {
    throw new AppError('invalid_input', `${out} is the template itself, whose references would be lost.`, {
      hint: 'Name another file with --out.',
    });
  }
  return new Map(
    [...valuesOf(file.entries)].filter(([name, value]) => value && (only?.includes(name) ?? true)),
  );
}

async function readAll(references: string[], options: ReadOptions): Promise<Map<string, string | Failure>> {
  let general: Failure | undefined;
  const read = async (reference: string): Promise<[string, string | Failure]> => {
    const answer = general ?? (await readReference(reference, options));
    if (typeof answer !== 'string' && answer.affectsAll) general = answer;
    return [reference, answer];
  };
  // The first goes alone, so that a locked 1Password prompts once.
  const first = await Promise.all(references.slice(0, 1).map(read));
  return new Map([...first, ...(await pLimit(CONCURRENT_READS).map(references.slice(1), read))]);
}

function save(out: string, text: string): void {
  try {
    fs.mkdirSync(path.dirname(out), { recursive: true, mode: 0o700 });
    writeFileAtomically(out, text, 0o600);
  } catch (error) {
    throw new AppError('forbidden', `${out} cannot be written (${systemCode(error)}).`, {
      hint: "Check its folder's permissions and free space, or name another file with --out.",
      cause: error,
    });
  }
}

function merge(
  wanted: Map<string, string>,
  secrets: Map<string, string>,
  options: SyncOptions,
): SyncSucceeded {
  // Read again: the file may have been edited while a prompt waited.
  const file = readDotenvFile(options.out) ?? NO_FILE;
  const present = valuesOf(file.entries);
  const updates = new Map<string, string>();
  const variables = [...wanted].map(([name, value]): SyncSucceeded['variables'][number] => {
    const isSecret = referencesIn(value).length > 0;
    if (!isSecret && present.get(name)) return { name, outcome: 'kept' };
    const filled = fillReferences(value, secrets);
    updates.set(name, filled);
    return { name, outcome: !isSecret ? 'copied' : filled.trim() ? 'fetched' : 'empty' };
  });
  if (variables.length > 0) save(options.out, withValues(file, updates));
  const unresolved = [...present]
    .filter(([name, value]) => !updates.has(name) && referencesIn(value).length > 0)
    .map(([name]) => name)
    .filter((name) => options.only?.includes(name) ?? true);
  const stray = [...wanted].filter(([, value]) => hasStrayReference(value)).map(([name]) => name);
  return { ok: true, variables, unresolved, stray };
}

/**
 * Fills a `.env` file from a template's `op://` references: all of them, or nothing is written.
 * A file that cannot be read, parsed or written is a thrown AppError.
 */
export async function syncSecrets(options: SyncOptions): Promise<SyncResult> {
  const wanted = readTemplate(options);
  const redactor = new Redactor();
  // Reading it now also refuses a broken file before anyone is prompted.
  for (const { name, value } of readDotenvFile(options.out)?.entries ?? []) {
    if (referencesIn(wanted.get(name) ?? '').length > 0) redactor.add(value);
  }

  const references = [...new Set([...wanted.values()].flatMap(referencesIn))];
  const secrets = new Map<string, string>();
  const failures: SyncFailed['failures'] = [];
  for (const [reference, answer] of await readAll(references, { ...options, redactor })) {
    if (typeof answer === 'string') {
      secrets.set(reference, answer);
    } else {
      const names = [...wanted].filter(([, value]) => referencesIn(value).includes(reference));
      failures.push({ ...answer, reference, names: names.map(([name]) => name) });
    }
  }
  return failures.length > 0 ? { ok: false, failures } : merge(wanted, secrets, options);
}
