import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { AppError, type Environment, isRecord, parseJson } from '@quarterdeck/base';
import { ErrorSchema } from '../tools/outcome.js';
import type { Manifest } from './manifest.js';

const MANIFEST_TIMEOUT_MS = 30_000;
export const REBUILD = 'Run `npm run build` in the checkout, or install the package again.';

export function findBin(root: string, name: string): string {
  const file = path.join(root, 'dist', `${name}.mjs`);
  if (fs.existsSync(file)) return file;
  throw new AppError('not_found', `${name} is not built.`, { hint: REBUILD });
}

/** Asks a bin to describe itself and the backend that its settings name. It contacts nothing. */
export async function readManifest(bin: string, env: Environment, signal: AbortSignal): Promise<Manifest> {
  const { execFile } = await import('node:child_process');
  try {
    const options = { env: { ...env, NO_COLOR: '1' }, signal, timeout: MANIFEST_TIMEOUT_MS };
    const { stdout } = await promisify(execFile)(process.execPath, [bin, '--manifest'], options);
    return JSON.parse(stdout) as Manifest;
  } catch (error) {
    // A bad setting stops the bin, which then prints `{error}`. That is better advice than to build again.
    const printed = parseJson(isRecord(error) ? String(error.stdout) : '');
    const said = ErrorSchema.safeParse(isRecord(printed) && printed.error).data;
    if (said) throw new AppError('not_configured', said.message, { hint: said.hint, cause: error });
    throw new AppError('internal', `${path.basename(bin, '.mjs')} did not describe itself.`, {
      hint: `\`node ${bin} --manifest\` shows why. ${REBUILD}`,
      cause: error,
    });
  }
}
