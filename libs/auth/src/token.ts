import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import fs from 'node:fs';
import {
  AppError,
  ensureHome,
  readTextIfExists,
  setting,
  type Settings,
  systemCode,
  toAppError,
  tokenFileIn,
} from '@quarterdeck/base';

export const TOKEN_SETTING = setting.text({
  name: 'MCP_AUTH_TOKEN',
  secret: true,
  description: 'The bearer token for HTTP. By default one is generated into `token` in the home folder.',
});

export const newToken = (): string => randomBytes(32).toString('base64url');

export const NAMED_TOKEN_PREFIX = 'qdt_';

/** SHA-256 in hex. A token is 256 random bits, so a fast hash without a salt hides it. */
export const hashOf = (text: string): string => createHash('sha256').update(text).digest('hex');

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
    if (fs.existsSync(draft)) fs.rmSync(draft);
  }
}

/** The bearer token for HTTP: `MCP_AUTH_TOKEN`, else the home folder's, which is generated on first use. */
export function loadToken(settings: Settings): string {
  const configured = settings.get(TOKEN_SETTING);
  if (configured) return configured;
  const file = tokenFileIn(ensureHome(settings.home));
  let problem = 'it is empty';
  try {
    if (!fs.existsSync(file)) createOnce(file);
    const token = readTextIfExists(file)?.trim();
    if (token) return token;
  } catch (error) {
    const explained = toAppError(error, file);
    if (explained) throw explained;
    problem = systemCode(error) ?? 'unknown cause';
  }
  throw new AppError('not_configured', `The token file ${file} cannot be used: ${problem}.`, {
    hint: 'Delete it to have a new one made, or set MCP_AUTH_TOKEN.',
  });
}
