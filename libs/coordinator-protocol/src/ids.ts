import { randomBytes } from 'node:crypto';

export function newId(kind: 'ses' | 'run' | 'req' | 'job'): string {
  return `${kind}_${randomBytes(6).toString('hex')}`;
}
