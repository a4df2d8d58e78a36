import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { PassThrough, Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { packageInfo } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';
import fc from 'fast-check';
import { test } from 'vitest';
import { runQuarterdeck } from '../../cli.js';
import { copyExamples } from '../../up/example-daemon.js';
import { fillFolder } from '../folder.js';
import { commentsIn } from './review.js';

const { root } = packageInfo();

/** The sample repository, and a client that gives the agent one turn at a time in it. */
async function openShop() {
  const folder = copyExamples(root, { TMPDIR: temporaryFolder() });
  const env = cleanEnvironment({ HOME: folder });
  await fillFolder(folder, env);
  const shop = path.join(folder, 'shop');
  async function turn(text, { resume = false, allow = false, content, cancel = false, cwd = shop } = {}) {
    const [stdin, stdout] = [new PassThrough(), new PassThrough()];
    const terminal = { stdin, stdout, stderr: stdout, env };
    const status = runQuarterdeck(['demo-agent'], { root, terminal, signal: new AbortController().signal });
    const updates = [];
    const { agent } = acp
      .client({ name: 'test' })
      .onNotification('session/update', async ({ params: { sessionId, update } }) => {
        updates.push(update);
        if (cancel && update.sessionUpdate === 'tool_call')
          await agent.notify('session/cancel', { sessionId });
      })
      .onRequest('session/request_permission', () => ({
        outcome: { outcome: 'selected', optionId: allow ? 'allow' : 'deny' },
      }))
      .onRequest('elicitation/create', () => ({ action: 'accept', content }))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout)));
    const clientCapabilities = content ? { elicitation: { form: {} } } : {};
    await agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
    const session = { sessionId: 'one', cwd, mcpServers: [] };
    await agent.request(resume ? 'session/resume' : 'session/new', session);
    const { stopReason } = await agent.request('session/prompt', {
      ...session,
      prompt: [{ type: 'text', text }],
    });
    stdin.end();
    await status;
    return { stopReason, updates, said: updates.map((update) => update.content?.text ?? '').join('') };
  }
  const git = (...args) => execFileSync('git', args, { cwd: shop, env, encoding: 'utf8' });
  return {
    turn,
    read: (file) => fs.readFileSync(path.join(shop, file), 'utf8'),
    /** The subjects of the agent's commits, and anything that it left uncommitted. */
    work: () => [
      ...git('log', '--reverse', '--format=%s').trim().split('\n').slice(1),
      ...git('status', '--short').split('\n').filter(Boolean),
    ],
    passesCheck: () => spawnSync(process.execPath, ['--test'], { cwd: shop, env }).status === 0,
  };
}

test.concurrent(
  'shows the crash with a test, fixes it, and does not claim to do so twice',
  async ({ expect }) => {
    const { turn, work } = await openShop();
    const { said, updates } = await turn('The mailer crashed.');
    expect(said).toMatch(/scripted agent.*The tests pass/s);
    expect(updates.filter(({ status }) => status === 'failed')).toMatchObject([
      { rawOutput: expect.stringContaining('TypeError') },
    ]);
    expect((await turn('The mailer crashed.')).said).toContain('already, so I changed nothing');
    expect(work()).toEqual(['Write receipts for guests too']);
  },
);

test.concurrent('notes the comments of a review above their lines', async ({ expect }) => {
  const { turn, read, work, passesCheck } = await openShop();
  await turn('Show prices with two decimals');
  const review =
    'Address each.\n\nsrc/money.mjs, line 1:\n> export\nName it\nbetter\n\nsrc/money.mjs, line 2:\n> return\nEuros?';
  expect((await turn(review, { resume: true })).said).toMatch(/2 comments.*cannot understand them/);
  expect(read('src/money.mjs')).toMatch(
    /^\/\/ TODO \(review\): Name it better\nexport.*\n {2}\/\/ TODO \(review\): Euros\?\n {2}return/,
  );
  expect([work(), passesCheck()]).toEqual([
    ['Show prices with two decimals', 'Note the comments of the review'],
    true,
  ]);
});

test.concurrent('does only what it was allowed and told', async ({ expect }) => {
  const { turn, read, work } = await openShop();
  expect((await turn('Delete the CSV export')).said).toContain('I may not delete');
  expect((await turn('A new sign-off')).said).toContain('Nobody told me');
  expect(work()).toEqual([]);
  await turn('Delete the CSV export', { allow: true });
  await turn('A new sign-off', { content: { answer_custom: `It's "$&"` } });
  expect(read('src/wording.mjs')).toBe(`export const SIGN_OFF = "It's \\"$&\\"";\n`);
  expect(work()).toEqual(['Delete the unused CSV export', 'Give receipts a friendlier sign-off']);
});

test.concurrent(
  'changes nothing without a script, in another project, or once stopped',
  async ({ expect }) => {
    const { turn, work } = await openShop();
    expect((await turn('Rewrite it in Rust')).said).toMatch(/^Scripted agent: I have no script for this/);
    expect((await turn('Use two decimals', { cwd: temporaryFolder() })).said).toContain('only for the demo');
    expect((await turn('Use two decimals', { cancel: true })).stopReason).toBe('cancelled');
    expect(work()).toEqual([]);
  },
);

test('no comment can leave its line and become code', ({ expect }) => {
  const text = fc.string({ unit: fc.constantFrom('a', ' ', '\n', '\r', '\u2028', '\u2029', '>') });
  fc.assert(
    fc.property(text, (words) => {
      expect(commentsIn(`src/money.mjs, line 2:\n> code\n${words}!`)).toEqual([
        { file: 'src/money.mjs', line: 2, text: `${words}!`.trim().split(/\s+/).join(' ') },
      ]);
    }),
    { seed: 1 },
  );
});
