import { startPostgres, type TestPostgres } from '@quarterdeck/testing';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { answerLosses, type RecordedAnswers } from '../src/data/answers.js';
import { schemaOf } from '../src/data/databases.js';
import { ENGINES, Installation } from '../src/data/installation.js';
import { restore } from '../src/data/restore.js';
import { createDatabases, useInstallation } from '../src/data/use.js';
import { RELEASES, today } from './recorded.js';

// The hooks do the work, with a dozen processes each.
vi.setConfig({ hookTimeout: 600_000 });

describe.each(ENGINES)('on %s', (engine) => {
  let postgres: TestPostgres | undefined;
  let fresh: Installation;
  beforeAll(async () => {
    if (engine === 'postgres') postgres = await startPostgres();
    fresh = new Installation(await postgres?.createDatabase());
    await createDatabases(today, fresh);
  });
  afterAll(() => postgres?.stop());

  describe.each(RELEASES)('the data of $name', (release) => {
    let upgraded: Installation;
    let answers: RecordedAnswers;
    beforeAll(async () => {
      upgraded = await restore(release, await postgres?.createDatabase());
      answers = await useInstallation(today, upgraded);
    });

    test('opens whole, and can be changed', () => {
      expect(answerLosses(release.json(`${engine}/answers.json`), answers)).toEqual([]);
    });

    // An upgrade skips the migrations that the release applied, so an edit to one reaches only a new database.
    test('gets the schema of a new database, so no released migration was edited', async () => {
      const schema = await schemaOf(fresh);
      for (const table of ['todo_tags', 'threads', 'session_counts']) expect(schema.join()).toContain(table);
      expect(await schemaOf(upgraded)).toEqual(schema);
    });
  });
});
