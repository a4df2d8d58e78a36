import type { Turn } from './turn.js';

/** A task in the sample repository that the scripted agent can do. */
export interface Script {
  /** How it is offered to a person who asked for something else. */
  task: string;
  /** Found in a prompt that asks for it. */
  cue: RegExp;
  /** The file and the text in it that show the work still to be done. */
  needs: [file: string, text?: string];
  /** Gives the answer. */
  play(turn: Turn): Promise<string>;
}

const testFile = (name: string, source: string, title: string, assertion: string): string =>
  `import assert from 'node:assert/strict';
import { test } from 'node:test';
import { ${name} } from '../src/${source}';

test('${title}', () => {
  ${assertion}
});
`;

async function testAndCommit(turn: Turn, subject: string): Promise<string> {
  const { ok } = await turn.run('node', '--test', '--test-reporter=spec');
  await turn.commit(subject);
  return ok ? 'The tests pass.' : 'The tests fail, and I have no script for that.';
}

const THOUSANDS = "(cents / 100).toLocaleString('en-US')";

export const SCRIPTS: Script[] = [
  // These two come first, as their prompts may quote the cue of a later script.
  {
    task: 'Mend the failed check of the thousands separator',
    cue: /Mend the cause/,
    needs: ['src/money.mjs', 'Math.round'],
    async play(turn: Turn): Promise<string> {
      await turn.replace('src/money.mjs', `Math.round${THOUSANDS}`, THOUSANDS);
      await turn.commit('Keep the cents');
      return 'Prices now have a thousands separator. My first try lost the cents.';
    },
  },
  {
    task: 'Resolve the conflict between the two changes to prices',
    cue: /\bconflict/i,
    needs: ['src/money.mjs', '<<<<<<<'],
    async play(turn: Turn): Promise<string> {
      const both = "  return `$${(cents / 100).toLocaleString('en-US', { minimumFractionDigits: 2 })}`;";
      const conflict = /^<{7}.*^>{7}.*?$/ms.exec(await turn.read('src/money.mjs'))![0];
      await turn.replace('src/money.mjs', conflict, both);
      return 'I kept both changes, as in $1,250.00.';
    },
  },
  {
    task: 'Add a thousands separator to prices',
    cue: /thousands separator/i,
    needs: ['src/money.mjs', '{cents / 100}'],
    // It rounds the cents away and runs no test, so that Quarterdeck's check has something to catch.
    async play(turn: Turn): Promise<string> {
      await turn.replace('src/money.mjs', 'cents / 100', `Math.round${THOUSANDS}`);
      await turn.commit('Add a thousands separator to prices');
      return 'Done. Prices now have a thousands separator.';
    },
  },
  {
    task: "Fix the mailer's crash",
    cue: /^(?=.*\bmailer\b)(?=.*\bcrash)/is,
    needs: ['src/receipt.mjs', 'order.account.name'],
    async play(turn: Turn): Promise<string> {
      await turn.read('orders.json');
      await turn.say("Order 1043 is a guest's and has no account. First I add a test that shows the crash.");
      const assertion = "assert.equal(receiptFor({ id: 8, account: null, cents: 800 })[0], 'Hello there,');";
      const test = testFile('receiptFor', 'receipt.mjs', 'a guest gets a receipt too', assertion);
      await turn.write('test/guest.test.mjs', test);
      await turn.run('node', '--test', '--test-reporter=spec', 'test/guest.test.mjs');
      await turn.say('Now the fix.');
      await turn.replace('src/receipt.mjs', 'order.account.name', "order.account?.name ?? 'there'");
      const verdict = await testAndCommit(turn, 'Write receipts for guests too');
      return `The mailer crashed on a guest's order, which has no account. \`receiptFor\` now greets a guest without a name, and a new test covers that. ${verdict} Merge this, then restart \`mailer\`.`;
    },
  },
  {
    task: 'Show prices with two decimals',
    cue: /two decimals/i,
    needs: ['src/money.mjs', '{cents / 100}'],
    async play(turn: Turn): Promise<string> {
      await turn.replace('src/money.mjs', '{cents / 100}', '{(cents / 100).toFixed(2)}');
      const assertion = "assert.equal(formatPrice(1250), '$12.50');";
      const test = testFile('formatPrice', 'money.mjs', 'a price has two decimals', assertion);
      await turn.write('test/money.test.mjs', test);
      return `Prices now have two decimals, as in $12.50. ${await testAndCommit(turn, 'Show prices with two decimals')}`;
    },
  },
  {
    task: 'Delete the unused CSV export',
    cue: /CSV export/i,
    needs: ['src/export-csv.mjs'],
    async play(turn: Turn): Promise<string> {
      await turn.run('git', 'grep', '-n', 'exportCsv');
      if (!(await turn.mayRun('git rm src/export-csv.mjs')))
        return 'I may not delete `src/export-csv.mjs`, so I changed nothing.';
      await turn.run('git', 'rm', 'src/export-csv.mjs');
      return `I deleted \`src/export-csv.mjs\`. ${await testAndCommit(turn, 'Delete the unused CSV export')}`;
    },
  },
  {
    task: 'Give receipts a friendlier sign-off',
    cue: /sign-off/i,
    needs: ['src/wording.mjs', "'Bye'"],
    async play(turn: Turn): Promise<string> {
      const choices = ['Thank you for your order!', 'Kind regards, the shop'];
      const answer = await turn.ask('Receipts end with "Bye". How should they end?', choices);
      if (!answer) return 'Nobody told me which sign-off to use, so I changed nothing.';
      await turn.replace('src/wording.mjs', "'Bye'", JSON.stringify(answer));
      return `Receipts now end with "${answer}". ${await testAndCommit(turn, 'Give receipts a friendlier sign-off')}`;
    },
  },
];
