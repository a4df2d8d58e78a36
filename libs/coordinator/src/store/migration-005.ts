import { type Kysely, sql } from 'kysely';

export const sandboxes = {
  name: '005-sandboxes',
  async up(db: Kysely<unknown>): Promise<void> {
    for (const column of ['sandbox', 'inherited_sandbox'])
      await sql.raw(`alter table sessions add column ${column} text`).execute(db);
  },
};
