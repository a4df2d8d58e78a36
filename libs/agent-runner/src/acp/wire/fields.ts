import { isRecord } from '@quarterdeck/base';

/** Reads a nested field of what an agent sent, whose shape nothing guarantees. */
export function valueAt(value: unknown, ...keys: string[]): unknown {
  return keys.reduce((parent, key) => (isRecord(parent) ? parent[key] : undefined), value);
}

export function textAt(value: unknown, ...keys: string[]): string | undefined {
  const found = valueAt(value, ...keys);
  return typeof found === 'string' ? found : undefined;
}
