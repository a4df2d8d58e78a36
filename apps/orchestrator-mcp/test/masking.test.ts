import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { loadSqlite } from '@quarterdeck/database';
import { newRepository, temporaryFolder } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { newHome } from './home.js';

/** The default home folder of a user named `user`, whose shared database has this password. */
async function homeWith(password, user = 'me') {
  const home = newHome({
    QUARTERDECK_HOME: path.join(fs.realpathSync(temporaryFolder()), user, '.local/share/quarterdeck'),
    DATABASE_URL: `postgres://app:${password}@127.0.0.1:1/app`,
    ORCHESTRATOR_DATABASE_URL: 'sqlite://',
  });
  const { call } = await home.serve();
  const sql = async (statement, ...values) => {
    const database = new (await loadSqlite())(path.join(home.folder, 'orchestrator.db'));
    const prepared = database.prepare(statement);
    const result = prepared.reader ? prepared.all(...values) : prepared.run(...values);
    database.close();
    return result;
  };
  return { home, call, sql, start: (prompt, args = {}) => call('start_agent_session', { prompt, ...args }) };
}

const git = (cwd, ...args) => execFileSync('git', args, { cwd, encoding: 'utf8' }).trim();

test.each([
  ['quarterdeck', 'me'],
  ['xK7-tangerine', 'xK7-tangerine'],
])(
  'with the password %s in its path, a session keeps its worktree and its branch',
  async (password, user) => {
    const { home, call, sql, start } = await homeWith(password, user);
    const project_dir = newRepository();
    const { session_id, worktree } = (
      await start(`write ${password}.txt one`, { project_dir, worktree: true })
    ).data;
    expect(worktree).toEqual({
      path: path.join(home.folder, 'worktrees', session_id),
      branch: `quarterdeck/${session_id}`,
      base: git(project_dir, 'rev-parse', 'HEAD'),
      target: git(project_dir, 'branch', '--show-current'),
      changed_files: [`${password}.txt`],
      removed: false,
    });
    const stored = async () => JSON.parse((await sql('select worktree from sessions'))[0].worktree);
    const expectSameAfterResume = async () => {
      const { data } = await call('resume_agent_session', { session_id, prompt: 'say nothing new' });
      expect([data.worktree, await stored()]).toEqual([worktree, worktree]);
      expect(git(project_dir, 'rev-parse', worktree.branch)).toBe(worktree.base);
      expect(git(project_dir, 'worktree', 'list').split('\n')).toHaveLength(2);
    };
    await expectSameAfterResume();

    // Earlier versions stored the record with every occurrence of the password masked.
    await sql("update sessions set worktree = replace(worktree, ?, '[redacted]')", password);
    await sql("update runs set report = replace(report, ?, '[redacted]')", password);
    expect((await stored()).path).toContain('[redacted]');
    expect((await call('get_agent_session_result', { session_id })).data.worktree).toEqual(worktree);
    await expectSameAfterResume();
  },
);

test('an answer is stored and shown as written, except where a secret stands as a credential', async () => {
  const { call, sql, start } = await homeWith('postgres');
  const text =
    'Run apt install postgresql as postgres; use postgres://${user}:${password}@${host} or ftp://me:hunter2@files.test/';
  const { session_id, result_text } = (await start(`${text} PGPASSWORD=postgres`)).data;
  const expected = `${text} PGPASSWORD=[redacted]`;
  const [{ report }] = await sql('select report from runs');
  expect([result_text, JSON.parse(report).result.result_text]).toEqual([expected, expected]);
  const { events } = (await call('get_agent_session_events', { session_id })).data;
  expect(events.filter(({ type }) => type === 'message').map((event) => event.text)).toEqual([
    expected,
    expected,
  ]);
});

test('the agent gets its prompt unmasked, and no stored transcript or answer holds the secret', async () => {
  const { sql, start } = await homeWith('xK7-tangerine');
  const project_dir = temporaryFolder();
  await start('write got.txt xK7-tangerine\nsay It is xK7-tangerine', { project_dir });
  expect(fs.readFileSync(path.join(project_dir, 'got.txt'), 'utf8')).toBe('xK7-tangerine');
  const stored = JSON.stringify([await sql('select * from events'), await sql('select report from runs')]);
  expect([stored.includes('xK7-tangerine'), stored.includes('It is [redacted]')]).toEqual([false, true]);
});

test("no tool shows an address's password from a command, a program's output or a blueprint", async () => {
  const { home, call, start } = await homeWith('postgres');
  const address = 'postgres://u:unconfigured-pw@h';
  const parameters_schema = { type: 'object', properties: { db: { type: 'string', default: address } } };
  const blueprint = { name: 'job', description: 'Works', type: 'procedural', script: 'job' };
  home.write('agents/job/agent.json', JSON.stringify(blueprint));
  home.write(
    'agents/asker/agent.json',
    JSON.stringify({ name: 'asker', description: 'Asks', parameters_schema }),
  );
  home.write('scripts/job/script.json', '{"script_file":"job.sh"}');
  home.write('scripts/job/job.sh', `echo "cannot use ${address}" >&2; exit $2`);
  // The scripted agent decodes the escape, so the prompt itself, which is shown as written, holds no address.
  const escaped = (value) =>
    JSON.stringify(value).replaceAll('://', ':\\/\\/').replaceAll('-pw', '\\u002dpw');
  const command = { title: `psql ${address}`, kind: 'execute', rawInput: { command: `psql ${address}` } };
  const update = (status) =>
    `update ${escaped({ sessionUpdate: 'tool_call', toolCallId: status, status, rawOutput: address, ...command })}`;

  const replies = [
    await start([update('completed'), update('failed'), `ask ${escaped(command)}`].join('\n')),
    await start(undefined, { agent_name: 'job', parameters: { status: 0 } }),
    await start(undefined, { agent_name: 'job', parameters: { status: 1 } }),
  ];
  const session_ids = replies.map(({ data }) => data.session_id);
  for (const session_id of session_ids)
    replies.push(
      await call('get_agent_session_result', { session_id }),
      await call('get_agent_session_events', { session_id }),
    );
  replies.push(
    await call('get_agent_session_status', { session_id: session_ids[2] }),
    await call('wait_for_agent_sessions', { session_ids }),
    await call('list_agent_sessions'),
    await call('list_agent_blueprints'),
  );
  for (const reply of replies.map((each) => JSON.stringify(each))) {
    expect(reply).not.toContain('unconfigured-pw');
    expect(reply).toContain('postgres://u:[redacted]@h');
  }
});
