import type { Demands } from '@quarterdeck/coordinator-client';
import { fromJson, type SessionRow } from '../store/schema.js';

/** A run's demands, tied to where its session's conversation is kept. */
export function withAffinity(
  demands: string,
  session: Pick<SessionRow, 'hostname' | 'executor_profile'>,
): string {
  const own = fromJson<Demands>(demands);
  return JSON.stringify({
    ...own,
    hostname: session.hostname ?? own.hostname,
    executor_profile: session.executor_profile ?? own.executor_profile,
  });
}
