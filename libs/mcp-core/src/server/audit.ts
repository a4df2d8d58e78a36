import { isSecretName, MASK, maskCredentials, type Redactor } from '../text/redaction.js';
import { clip } from '../text/wording.js';

const MAX_TEXT_LENGTH = 200;
const MAX_DEPTH = 8;

/** A call's arguments as its audit line shows them. They may be anything, as refused calls are audited too. */
export function auditedArguments(given: unknown, redactor: Redactor): unknown {
  const abridge = (text: string): string => clip(maskCredentials(redactor.clean(text)), MAX_TEXT_LENGTH);
  const copy = (value: unknown, depth: number): unknown => {
    if (typeof value === 'string') return abridge(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === MAX_DEPTH) return '…';
    if (Array.isArray(value)) return value.map((item) => copy(item, depth + 1));
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [
        abridge(key),
        isSecretName(key) ? MASK : copy(item, depth + 1),
      ]),
    );
  };
  return copy(given, 0);
}
