import { connect, connectTo } from '@quarterdeck/contract-suite';
import { cleanEnvironment } from '@quarterdeck/testing';
import fc from 'fast-check';
import { expect, it, onTestFinished } from 'vitest';
import { quarterdeck } from '../../test/command.js';
import { parseExpiry } from './input.js';

const tokenIn =
  (env) =>
  (line, ...more) =>
    quarterdeck(env, 'token', ...line.split(' '), ...more);

it('makes a token that a running server takes, lists it, and revokes it', async () => {
  const { server, url, close } = await connect('todo-mcp', { transport: 'http' });
  onTestFinished(close);
  const token = tokenIn(server.env);
  expect((await token('list')).stdout).toContain('has no named tokens');
  const made = await token('create alice --scope todo:write --scope supervisord:read,runner --expires 90d');
  expect(made).toMatchObject({ status: 0, stdout: expect.stringMatching(/^qdt_[\w-]{43}\n$/) });
  const alice = await connectTo(url, { headers: { authorization: `Bearer ${made.stdout.trim()}` } });
  onTestFinished(alice.close);
  await alice.call('create_todo', { title: 'Mine' });
  expect(await server.logLine('audit')).toMatchObject({ caller: 'alice' });

  const second = JSON.parse((await token('create alice-ci --scope read --owner alice --json')).stdout);
  expect(second).toMatchObject({ token: expect.any(String), owner: 'alice', expires_at: null });
  expect((await token('revoke alice')).stdout).toContain('still has: alice-ci');
  await expect.poll(() => alice.call('list_todos').catch(String)).toContain('revoked');
  expect((await token('list')).stdout).toMatch(/alice +revoked +todo:write,supervisord:read,runner +alice/);
  const listed = (await token('list --json')).stdout;
  expect(JSON.parse(listed).tokens.map(({ status }) => status)).toEqual(['revoked', 'active']);
  expect(listed).not.toMatch(/qdt_|hash/);
  expect((await token('create alice --scope read')).stderr).toContain('that alice made with other tokens');
  expect((await token('create phone --scope read --owner alcie')).stderr).toContain('alcie is new');
});

it.each([
  ['create bob', 2, 'needs at least one --scope'],
  ['create bob --scope todos:read', 2, 'orchestrator, todo'],
  ['create bob --scope Admin', 2, 'is not a scope'],
  ['create Operator --scope read', 2, '--owner operator'],
  ['create oauth:bob --scope read', 2, "cannot be a token's name"],
  ['create bob --scope read --owner session:1', 2, 'cannot be an owner'],
  ['create bob --scope read --expires 90', 2, 'such as 90d'],
  ['create bob --scope read --expires 2001-01-01', 2, 'within the next 100 years'],
  ['create alice --scope admin', 1, 'token revoke alice'],
  ['revoke alcie', 1, 'alice'],
])('refuses `token %s` and changes nothing', async (line, status, words) => {
  const token = tokenIn(cleanEnvironment());
  await token('create alice --scope read');
  const before = await token('list --json');
  expect(await token(line)).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(words) });
  expect(await token('list --json')).toEqual(before);
});

const NOW = Date.parse('2030-01-01T12:00Z');

it.each([
  ['90d', '2030-04-01T12:00:00.000Z'],
  ['30m', '2030-01-01T12:30:00.000Z'],
  ['2030-01-01', '2030-01-01T23:59:59.999Z'],
])('reads the expiry %s', (text, moment) =>
  expect(new Date(parseExpiry(text, NOW)).toISOString()).toBe(moment),
);

it('gives any expiry a moment to come, or refuses it by name', () => {
  const texts = fc.oneof(
    fc.string(),
    fc.stringMatching(/^\d{1,25}[smhdwy]$/),
    fc.stringMatching(/^203\d-[01]\d-[0-3]\d$/),
  );
  const outcomeOf = (text) => {
    try {
      const moment = new Date(parseExpiry(text, NOW));
      return moment > NOW && (!text.includes('-') || moment.toISOString().startsWith(text));
    } catch (error) {
      return error.code === 'invalid_input';
    }
  };
  fc.assert(
    fc.property(texts, (text) => void expect(outcomeOf(text)).toBe(true)),
    { seed: 1, numRuns: 500, examples: [['2030-02-30']] },
  );
});
