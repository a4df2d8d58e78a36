// The way from a ticket to a merged commit, for callers and runners other than those of six-tickets.test.ts.
import fs from 'node:fs';
import path from 'node:path';
import { connectTo } from '@quarterdeck/contract-suite';
import { startBin, temporaryFolder } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { OrchestratorServer } from '../src/library.js';
import { newHome } from './home.js';
import { newShop, put, type Shop } from './shop.js';

const TOKEN = 'token-of-the-ticket-tests';

async function startTicket({ call }, { folder }: Shop, name: string, args = {}, options = {}) {
  const ticket = { prompt: put(`${name}.txt`, name), project_dir: folder, worktree: true };
  const reply = await call('start_agent_session', { ...ticket, ...args }, options);
  expect(reply.data?.status, reply.text).toBe('finished');
  return reply.data;
}

test('runners with their own hostnames and home folders do the work, and take turns at one branch', async () => {
  const shop = newShop();
  const usersWork = shop.usersWork();
  const coordinator = newHome({ AGENT_ORCHESTRATOR_TOKEN: TOKEN }).begin(['coordinator', '--port', '0']);
  const { url } = await coordinator.logLine('listening');
  const link = { AGENT_ORCHESTRATOR_TOKEN: TOKEN, AGENT_ORCHESTRATOR_API_URL: url };
  const caller = newHome(link).open();

  // Each check of a merge says when it begins and ends, and lasts until the test lets it go.
  const log = path.join(temporaryFolder(), 'log');
  const check = `sh test.sh && if [ -e ${log} ]; then
    echo begin *.txt >> ${log}; until [ -e ${log}.go ]; do sleep 0.02; done; echo end >> ${log}; fi`;
  const sessions = await Promise.all(
    ['east', 'west'].map(async (hostname) => {
      const home = newHome({ ...link, RUNNER_HOSTNAME: hostname });
      await home.cli(['trust', shop.folder]);
      const runner = startBin('orchestrator-mcp', ['runner'], home.env);
      onTestFinished(() => runner.stop('SIGKILL'));
      await runner.logLine('The runner is ready');
      const headers = { 'x-additional-demands': JSON.stringify({ hostname }) };
      const { session_id, worktree } = await startTicket(caller, shop, hostname, { check }, { headers });
      expect(worktree.path).toContain(home.folder);
      return session_id;
    }),
  );
  const review = await caller.call('get_agent_session_changes', { session_id: sessions[1] });
  expect(review.data.files).toEqual([{ path: 'west.txt', status: 'added', added: 1, removed: 0 }]);

  fs.writeFileSync(log, '');
  const merge = (id: string, options = {}) =>
    caller.call('merge_agent_sessions', { session_ids: [id] }, options);
  const first = merge(sessions[0]);
  await expect.poll(() => fs.readFileSync(log, 'utf8')).toContain('begin');
  const activities: string[] = [];
  const second = merge(sessions[1], { progress: ({ message }) => activities.push(message) });
  await expect.poll(() => activities.join()).toMatch(/its turn/);
  fs.writeFileSync(`${log}.go`, '');
  for (const { data } of [await first, await second]) expect(data.results[0].outcome).toBe('merged');
  expect(fs.readFileSync(log, 'utf8')).toBe(
    'begin banner.txt east.txt\nend\nbegin banner.txt east.txt west.txt\nend\n',
  );

  expect((await caller.call('discard_agent_sessions', { session_ids: sessions })).status).toBe('ok');
  expect(['east.txt', 'west.txt'].map(shop.read)).toEqual(['east\n', 'west\n']);
  expect([shop.worktrees(), shop.usersWork()]).toEqual([[shop.folder], usersWork]);
});

test('from the terminal, where a repository counts once it is trusted', async () => {
  const [shop, home] = [newShop(), newHome()];
  await home.serve();
  const run = async (...args: string[]) => JSON.parse((await home.cli([...args, '--json'])).stdout);
  const start = (name: string) =>
    run('start-agent-session', put(`${name}.txt`, name), '--project-dir', shop.folder, '--worktree');

  const untrusted = await start('early');
  expect(untrusted.status).toBe('warning');
  expect(JSON.stringify(untrusted)).toContain(`orchestrator-mcp trust ${shop.folder}`);
  expect(fs.readdirSync(untrusted.data.worktree.path)).not.toContain('deps');
  expect(fs.readdirSync(untrusted.data.worktree.path)).not.toContain('.env');
  expect((await run('discard-agent-sessions', untrusted.data.session_id)).status).toBe('ok');

  await home.cli(['trust', shop.folder]);
  const { session_id, check } = (await start('late')).data;
  expect(check.passed).toBe(true);
  expect((await home.cli(['get-agent-session-changes', session_id])).stdout).toContain('+late');

  fs.writeFileSync(path.join(shop.folder, 'late.txt'), 'Mine\n');
  expect((await run('merge-agent-sessions', session_id)).data.results).toMatchObject([
    { outcome: 'blocked', blocking_files: ['late.txt'] },
  ]);
  expect(shop.read('late.txt')).toBe('Mine\n');
  fs.rmSync(path.join(shop.folder, 'late.txt'));
  expect(await home.cli(['merge-agent-sessions', session_id])).toMatchObject({ status: 0 });
  expect(shop.read('late.txt')).toBe('late\n');
});

test('through the library, where the work of deleted sessions can still be discarded', async () => {
  const shop = newShop();
  const facade = new OrchestratorServer({ env: newHome().env, log: { write() {} } });
  await facade.start();
  onTestFinished(() => facade.stop({ graceMs: 0 }));
  const client = await connectTo(facade.url, { headers: { authorization: `Bearer ${facade.token}` } });
  onTestFinished(client.close);

  const preparation = { copy: ['.env'], setup: 'sh install.sh', check: 'sh test.sh' };
  const kept = await startTicket(client, shop, 'kept', preparation);
  const left = await startTicket(client, shop, 'left');
  const merged = await client.call('merge_agent_sessions', { session_ids: [kept.session_id] });
  expect(merged.data.results).toMatchObject([{ outcome: 'merged', check: { passed: true } }]);
  expect(shop.read('kept.txt')).toBe('kept\n');

  const deleted = await client.call('delete_all_agent_sessions', { confirm: true });
  expect(JSON.stringify(deleted.data)).toContain(left.worktree.path);
  const session_ids = [left.session_id, kept.session_id];
  const { data, text } = await client.call('discard_agent_sessions', { session_ids });
  expect(data?.results, text).toHaveLength(2);
  expect(shop.git('show', `${data.results[0].ref}:left.txt`)).toBe('left');
  expect(shop.worktrees()).toEqual([shop.folder]);
});

test("an agent gets no command run through a child's setup or check that it may not run itself", async () => {
  const [shop, home, marks] = [newShop(), newHome(), temporaryFolder()];
  const [allowed, denied] = ['allowed', 'denied'].map((name) => `touch ${marks}/${name}`);
  const blueprint = (name: string, commands: string[]) =>
    home.write(
      `agents/${name}/agent.json`,
      JSON.stringify({ name, description: name, permissions: { commands } }),
    );
  blueprint('lead', [allowed]);
  blueprint('worker', [allowed, denied]);
  home.write('agents/lead/agent.mcp.json', '{"mcpServers": {"orchestrator": {"ref": "orchestrator"}}}');

  const attempts = [{ setup: denied }, { check: `${allowed} && ${denied}` }, { check: allowed }];
  const prompt = attempts
    .map((args) => JSON.stringify({ agent_name: 'worker', prompt: put('a', 'a'), worktree: true, ...args }))
    .map((args) => `call orchestrator start_agent_session ${args}`)
    .join('\n');
  const { call } = await home.serve();
  const lead = await call('start_agent_session', { agent_name: 'lead', project_dir: shop.folder, prompt });
  const refusal = { status: 'error', message: expect.stringContaining(denied) };
  expect(lead.data.result_text.split('\n').map((line) => JSON.parse(line))).toMatchObject([
    refusal,
    refusal,
    { data: { check: { passed: true } } },
  ]);
  expect(fs.readdirSync(marks)).toEqual(['allowed']);
  expect(shop.worktrees()).toHaveLength(2);
});
