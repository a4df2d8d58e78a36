export interface SpanStart {
  name: string;
  kind: 'server' | 'client' | 'consumer' | 'internal';
  /** A W3C `traceparent`. Without a valid one, a new trace begins. */
  parent?: unknown;
  /** Names, ids and counts. Never what a user or a model wrote. */
  attributes: Record<string, string | number | undefined>;
}

/** The value, if it is a W3C `traceparent`. */
export function readTraceparent(value: unknown): string | undefined {
  const isValid =
    typeof value === 'string' && /^00-(?!0{32})[\da-f]{32}-(?!0{16})[\da-f]{16}-[\da-f]{2}$/.test(value);
  return isValid ? value : undefined;
}

/** For a call that is made every few seconds. A sampler that follows parents leaves it out. */
export const UNSAMPLED = `00-${'1'.repeat(32)}-${'1'.repeat(16)}-00`;
