import { createCipheriv, createDecipheriv, createHmac, randomBytes } from 'node:crypto';
import { isSameToken } from '@quarterdeck/auth';

/** @limit A browser's session. The person then signs in again. */
const SESSION_MS = 30 * 86_400_000;
const CIPHER = 'aes-256-gcm';
const IV_BYTES = 12;
const TAG_BYTES = 16;

interface Session {
  expiresAt: number;
  /** What the browser signed in with. Absent for the link and the shared token. */
  token?: string;
}

/**
 * Browsers' sessions. None is stored: the shared token is their key, so they survive a restart and end when
 * that is changed. One made from another token holds it encrypted, so it has that token's rights and ends
 * with it, and yet opens nothing but the assistant.
 */
export class Sessions {
  constructor(private readonly key: string) {}

  create(token?: string): string {
    const expiry = String(Date.now() + SESSION_MS);
    return `session.${expiry}.${token === undefined ? this.signature(expiry) : `for.${this.seal(token, expiry)}`}`;
  }

  /** Undefined for anything but a session of ours that has not ended. */
  read(session: string): Session | undefined {
    const [, expiry, isSealed, proof = ''] = /^session\.(\d+)\.(for\.)?([\w-]+)$/.exec(session) ?? [];
    const expiresAt = Number(expiry);
    if (expiry === undefined || expiresAt <= Date.now()) return undefined;
    if (!isSealed) return isSameToken(proof, this.signature(expiry)) ? { expiresAt } : undefined;
    const token = this.unseal(proof, expiry);
    return token === undefined ? undefined : { expiresAt, token };
  }

  private signature(expiry: string): string {
    return this.derive(`assistant session ${expiry}`).toString('base64url');
  }

  private seal(token: string, expiry: string): string {
    const iv = randomBytes(IV_BYTES);
    const cipher = createCipheriv(CIPHER, this.derive(`assistant sealed session ${expiry}`), iv);
    return Buffer.concat([iv, cipher.update(token), cipher.final(), cipher.getAuthTag()]).toString(
      'base64url',
    );
  }

  private unseal(sealed: string, expiry: string): string | undefined {
    const bytes = Buffer.from(sealed, 'base64url');
    try {
      const key = this.derive(`assistant sealed session ${expiry}`);
      const decipher = createDecipheriv(CIPHER, key, bytes.subarray(0, IV_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([
        decipher.update(bytes.subarray(IV_BYTES, -TAG_BYTES)),
        decipher.final(),
      ]).toString();
    } catch {
      return undefined;
    }
  }

  private derive(purpose: string): Buffer {
    return createHmac('sha256', this.key).update(purpose).digest();
  }
}
