// A process that the tests race and kill. It says "ready", and acts once it reads a line.
import { once } from 'node:events';
import { tryLock } from '../src/index.js';
import { add, COUNT, CREATE, openNotes } from './notes.js';

const [action, argument = ''] = process.argv.slice(2);
const stayAlive = (): Promise<never> => new Promise(() => setInterval(() => undefined, 1_000));
console.log('ready');
await once(process.stdin, 'data');
process.stdin.destroy();

if (action === 'lock') {
  console.log((await tryLock(argument)) ? 'won' : 'lost');
  await stayAlive();
} else if (action === 'stall') {
  await openNotes(process.env, [CREATE, { name: 'stall', up: () => (console.log('stalled'), stayAlive()) }]);
} else if (action === 'close') {
  // It must end by itself, although the server never closes its side of the connections.
  const database = await openNotes(process.env);
  process.once('SIGUSR2', () => void database.close());
  console.log('opened');
} else if (action === 'count') {
  const database = await openNotes(process.env, [CREATE, COUNT]);
  for (let round = 0; round < 20; round++) {
    await database.write(async (trx) => {
      await trx
        .insertInto('notes')
        .values({ id: 'total', text: '' })
        .onConflict((on) => on.doNothing())
        .execute();
      const read = trx.selectFrom('notes').select('amount').where('id', '=', 'total');
      const { amount } = await (
        database.kind === 'postgres' ? read.forUpdate() : read
      ).executeTakeFirstOrThrow();
      await trx
        .updateTable('notes')
        .set({ amount: amount + 1 })
        .where('id', '=', 'total')
        .execute();
    });
  }
  await database.close();
} else {
  const database = await openNotes(process.env);
  for (let id = 0; ; id++) {
    await add(database, `note-${id}`);
    await new Promise((resolve) => process.stdout.write(`note-${id}\n`, resolve));
  }
}
