import type { JsonObject } from '@quarterdeck/coordinator-protocol';
import type { Kysely } from 'kysely';
import { fromJson } from '../store/documents.js';
import type { Schema } from '../store/schema.js';

export async function startParametersOf(
  db: Kysely<Schema>,
  sessionId: string,
): Promise<JsonObject | undefined> {
  const runs = db.selectFrom('runs').select('parameters').where('session_id', '=', sessionId);
  const first = await runs.orderBy('seq').limit(1).executeTakeFirst();
  return first && fromJson<JsonObject>(first.parameters);
}
