import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { systemCode, ToolError } from '../errors.js';
import { readTextIfExists } from '../files.js';
import { ensureHome } from './home.js';
import type { Settings } from './settings.js';

export const newToken = (): string => randomBytes(32).toString('base64url');

/** Compares in constant time. */
export function isSameToken(given: string, expected: string): boolean {
  const digest = (token: string): Buffer => createHash('sha256').update(token).digest();
  return timingSafeEqual(digest(given), digest(expected));
}

/** A link fails if its name is taken, so servers that start together all end up with the winner's token. */
function createOnce(file: string): void {
  const draft = `${file}.${randomBytes(6).toString('hex')}`;
  try {
    fs.writeFileSync(draft, `${newToken()}\n`, { mode: 0o600, flush: true });
    fs.linkSync(draft, file);
  } catch (error) {
    if (systemCode(error) !== 'EEXIST') throw error;
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/** The home folder's token, if one has been made and we may read it. */
export function storedToken({ home }: Settings): string | undefined {
  try {
    return readTextIfExists(path.join(home, 'token'))?.trim();
  } catch {
    return undefined;
  }
}

/** The bearer token for HTTP: `MCP_AUTH_TOKEN`, else the home folder's, which is generated on first use. */
export function loadToken(settings: Settings): string {
  const configured = settings.get('MCP_AUTH_TOKEN');
  if (configured) return configured;
  const file = path.join(ensureHome(settings.home), 'token');
  let problem = 'it is empty';
  try {
    if (!fs.existsSync(file)) createOnce(file);
    const token = readTextIfExists(file)?.trim();
    if (token) return token;
  } catch (error) {
    problem = systemCode(error) ?? 'unknown cause';
  }
  throw new ToolError('not_configured', `The token file ${file} cannot be used: ${problem}.`, {
    hint: 'Delete it to have a new one made, or set MCP_AUTH_TOKEN.',
  });
}
