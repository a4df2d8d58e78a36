import type { AssistantDatabase } from '../database.js';
import { reviseThread } from './item-writes.js';
import type { FollowUpRow, Schema, StoredItem } from './schema.js';

/** The long work that threads wait for. A turn adds to it through its own writes. */
export class FollowUps {
  constructor(private readonly database: AssistantDatabase) {}

  async all(): Promise<FollowUpRow[]> {
    return (await this.database.open<Schema>()).db.selectFrom('follow_ups').selectAll().execute();
  }

  /** Adds the reports that the thread lacks, so two services that follow the same work post each once. */
  async deliver({ id, thread_id }: FollowUpRow, reports: StoredItem[], isLast: boolean): Promise<void> {
    const database = await this.database.open<Schema>();
    await database.write(async (trx) => {
      const putItems = await reviseThread(database, trx, thread_id);
      const open = await trx.selectFrom('follow_ups').select('id').where('id', '=', id).executeTakeFirst();
      if (!putItems || !open) return;
      const posted = await trx
        .selectFrom('items')
        .select('item_id')
        .where('thread_id', '=', thread_id)
        .where(
          'item_id',
          'in',
          reports.map((report) => report.id),
        )
        .execute();
      await putItems(reports.filter((report) => !posted.some(({ item_id }) => item_id === report.id)));
      if (isLast) await trx.deleteFrom('follow_ups').where('id', '=', id).execute();
    });
  }
}
