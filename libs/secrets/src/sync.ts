import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  type Environment,
  makeFolder,
  Redactor,
  systemCode,
  toAppError,
  writeFileAtomically,
} from '@quarterdeck/base';
import pLimit from 'p-limit';
import { readDotenvText, readOutputFile, valuesOf, withValues } from './dotenv-file.js';
import { type Failure, type ReadOptions, readReference } from './one-password.js';
import {
  fill,
  hasStrayReference,
  hasUnsetVariable,
  parseTemplate,
  referencesIn,
  type TemplateValue,
} from './template.js';

const CONCURRENT_READS = 4;
/** A value that is one reference, or has one in braces. */
const HOLDS_REFERENCE = /(?:^|\{\{)\s*op:\/\//;

export interface SyncOptions {
  template: string;
  out: string;
  /** Only these variables of the template; by default all. */
  only?: readonly string[];
  /** What `op` runs with, PATH included, and where the template's variables are looked up. */
  env: Environment;
  /** For each `op read`. */
  timeoutSeconds: number;
  signal?: AbortSignal;
}

/** Names only: a result never holds a value. */
export interface SyncSucceeded {
  ok: true;
  variables: { name: string; outcome: 'fetched' | 'empty' | 'copied' | 'expanded' | 'kept' | 'outdated' }[];
  /** References in the output file that the template does not cover. */
  unresolved: string[];
  /** Variables of the template with an op:// that is not written as a reference. */
  stray: string[];
  /** Variables of the template that were copied with a `$word` in them that names no variable. */
  unexpanded: string[];
}

export interface SyncFailed {
  ok: false;
  failures: (Failure & { names: string[]; reference: string })[];
}

export type SyncResult = SyncSucceeded | SyncFailed;

function readTemplate({ template, out, only, env }: SyncOptions): Map<string, TemplateValue> {
  const text = readDotenvText(template);
  if (text === undefined) {
    throw new AppError('not_found', `The template ${template} does not exist.`, {
      hint: 'Name an existing file with --template.',
    });
  }
  if (fs.existsSync(out) && fs.realpathSync(out) === fs.realpathSync(template)) {
    throw new AppError('invalid_input', `${out} is the template itself, whose references would be lost.`, {
      hint: 'Name another file with --out.',
    });
  }
  return parseTemplate(text, template, { env, only });
}

async function readAll(references: string[], options: ReadOptions): Promise<Map<string, string | Failure>> {
  let commonFailure: Failure | undefined;
  const read = async (reference: string): Promise<[string, string | Failure]> => {
    const result = commonFailure ?? (await readReference(reference, options));
    if (typeof result !== 'string' && result.affectsAll) commonFailure = result;
    return [reference, result];
  };
  // The first goes alone, so that a locked 1Password prompts once.
  const first = await Promise.all(references.slice(0, 1).map(read));
  return new Map([...first, ...(await pLimit(CONCURRENT_READS).map(references.slice(1), read))]);
}

function save(out: string, text: string): void {
  try {
    makeFolder(path.dirname(out), 0o700);
    writeFileAtomically(out, text, 0o600);
  } catch (error) {
    const { message, hint } = toAppError(error, out) ?? {
      message: `${out} cannot be written (${systemCode(error)}).`,
      hint: 'Check its path.',
    };
    throw new AppError('not_configured', `${message} Nothing was written.`, {
      hint: `${hint} Or name another file with --out.`,
      cause: error,
    });
  }
}

function merge(
  wanted: Map<string, TemplateValue>,
  secrets: Map<string, string>,
  options: SyncOptions,
): SyncSucceeded {
  // Read again: the file may have been edited while a prompt waited.
  const file = readOutputFile(options.out);
  const present = valuesOf(file.entries);
  const updates = new Map<string, string>();
  const variables = [...wanted].map(([name, value]): SyncSucceeded['variables'][number] => {
    const isSecret = referencesIn(value).length > 0;
    const filled = fill(value, secrets);
    const own = present.get(name);
    if (!isSecret && own) return { name, outcome: value.isExpanded && own !== filled ? 'outdated' : 'kept' };
    updates.set(name, filled);
    if (isSecret) return { name, outcome: filled.trim() ? 'fetched' : 'empty' };
    return { name, outcome: value.isExpanded ? 'expanded' : 'copied' };
  });
  if (variables.length > 0) save(options.out, withValues(file, updates));
  const unresolved = [...present]
    .filter(([name, value]) => !updates.has(name) && HOLDS_REFERENCE.test(value))
    .map(([name]) => name)
    .filter((name) => options.only?.includes(name) ?? true);
  const stray = [...wanted].filter(([, value]) => hasStrayReference(value)).map(([name]) => name);
  const unexpanded = [...updates.keys()].filter((name) => hasUnsetVariable(wanted.get(name)!));
  return { ok: true, variables, unresolved, stray, unexpanded };
}

/**
 * Fills a `.env` file from a template's `op://` references: all of them, or nothing is written.
 * A file that cannot be read, parsed or written is a thrown AppError.
 */
export async function syncSecrets(options: SyncOptions): Promise<SyncResult> {
  const wanted = readTemplate(options);
  const redactor = new Redactor();
  // Reading it now also refuses a broken file before anyone is prompted.
  for (const { name, value } of readOutputFile(options.out).entries) {
    if (wanted.has(name) && referencesIn(wanted.get(name)!).length > 0) redactor.add(value);
  }

  const references = [...new Set([...wanted.values()].flatMap(referencesIn))];
  const secrets = new Map<string, string>();
  const failures: SyncFailed['failures'] = [];
  for (const [reference, result] of await readAll(references, { ...options, redactor })) {
    if (typeof result === 'string') {
      secrets.set(reference, result);
    } else {
      const names = [...wanted].filter(([, value]) => referencesIn(value).includes(reference));
      failures.push({ ...result, reference, names: names.map(([name]) => name) });
    }
  }
  return failures.length > 0 ? { ok: false, failures } : merge(wanted, secrets, options);
}
