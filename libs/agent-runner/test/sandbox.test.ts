import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { readUnlinked } from '../src/sandbox/paths.js';
import { read, sh, tripwire, withSubmodule } from './project.js';
import { ask, ending, turn } from './real-coordinator.js';
import { loopbackServer, openSandboxedProject, succeeded, tries } from './sandboxed.js';
import { folderWith, git } from './support.js';

const said = (run) => run.result?.result_text?.trim() ?? run.error;
const fetches = (url) => `node -e 'fetch("${url}").then((r) => process.exit(r.ok ? 0 : 1))'`;
const COMMIT = 'git add -A && git commit -qm';

describe('files', () => {
  test('the agent, its set-up and its checks reach only the worktree', async () => {
    const env = { GITHUB_TOKEN: 'a-token-of-the-user', SSH_AUTH_SOCK: '/tmp/agent.sock' };
    const { project, userHome, home, work, merge, sessionOf } = await openSandboxedProject({ env });
    const other = await work(`echo other >other.txt && ${COMMIT} other`, { agent_name: 'free' });
    const outside = folderWith({ 'note.txt': 'outside' });
    const socket = net.createServer((client) => client.end()).listen(path.join(outside, 'socket'));
    onTestFinished(() => void socket.close());
    const attempts = {
      worktree: 'touch made.log',
      state: 'touch ~/kept /tmp/kept',
      userHome: `cat ${userHome}/.ssh/key`,
      writeUserHome: `touch ${userHome}/new`,
      dotenv: `cat ${userHome}/ours.env`,
      blueprint: `cat ${home}/agents/boxed/agent.json`,
      projectDotenv: `cat ${project}/.env`,
      project: `touch ${project}/new`,
      hook: `touch ${project}/.git/hooks/post-merge`,
      objects: `touch ${project}/.git/objects/new`,
      pointer: 'echo "gitdir: elsewhere" >.git',
      otherWorktree: `cat ${other.worktree.path}/other.txt`,
      otherBranch: `git rev-parse --verify ${other.worktree.branch}`,
      temporary: `cat ${outside}/note.txt`,
      socket: `node -e 'net.connect("${outside}/socket")'`,
      link: `ln -sf ${userHome}/.ssh/key key.log && cat key.log`,
      runner: `test -e /proc/${process.pid}/cwd/package.json -o -e /proc/${process.pid}/cwd/project.json`,
      variables: 'env | grep -e a-token-of-the-user -e SSH_AUTH_SOCK',
    };
    const line = tries(attempts);
    const run = await work(`${line}; touch b`, { setup: `(${line}) >setup.log`, check: line });
    const merged = await merge(run);
    const outputs = [said(run), read(run.worktree.path, 'setup.log'), run.check.output, merged.check.output];
    for (const output of outputs) expect(succeeded(output, attempts)).toEqual(['worktree', 'state']);
    expect([merged.outcome, sh(project, 'ls; git status -s')]).toEqual(['merged', 'a.txt\nb']);
    expect((await sessionOf(run)).sandbox).toMatchObject({ folder: run.worktree.path, allow: [] });
    expect((await sessionOf(other)).sandbox).toBeUndefined();
    expect(fs.readdirSync(path.join(home, 'sandboxes'))).toEqual([run.session_id]);

    // The same attempts succeed without a sandbox, so each of them can tell.
    const { pointer: _pointer, state: _state, ...harmless } = attempts;
    const control = await work(tries(harmless), { agent_name: 'free' });
    expect(succeeded(said(control), harmless)).toEqual(Object.keys(harmless));
  });

  test('without a worktree it writes the project, but nothing that git would run', async () => {
    const { project, userHome, work } = await openSandboxedProject({
      files: { 'tools/hooks/pre-commit': '' },
    });
    git(project, 'config', 'core.hooksPath', 'tools/hooks');
    git(project, 'remote', 'add', 'origin', 'https://me:a-password@example.test/x.git');
    const attempts = {
      edit: 'echo b >a.txt',
      diff: 'git diff | grep +b',
      hook: 'touch .git/hooks/pre-commit',
      config: 'git config core.fsmonitor x',
      moveGit: 'mv .git old',
      hooksPath: 'echo x >tools/hooks/pre-commit',
      moveHooks: 'mv tools old',
      dotenv: 'cat .env',
      password: 'grep a-password .git/config',
    };
    expect(succeeded(said(await work(tries(attempts), { worktree: false })), attempts)).toEqual([
      'edit',
      'diff',
    ]);
    expect(git(project, 'status', '-s')).toBe('M a.txt');

    const plain = temporaryFolder();
    const inPlain = { edit: 'touch a', init: 'git init', pointer: 'rmdir .git' };
    const run = await work(tries(inPlain), { worktree: false, project_dir: plain });
    expect(succeeded(said(run), inPlain)).toEqual(['edit']);
    await expect.poll(() => fs.readdirSync(plain)).toEqual(['a']);

    for (const project_dir of [userHome, path.dirname(userHome), path.join(userHome, 'quarterdeck/agents')])
      expect((await work('touch a', { worktree: false, project_dir })).error).toMatch(
        /would expose.*project_dir/,
      );
  });

  test('an agent in the home folder starts, and sees only itself and what read names', async () => {
    const { userHome, runner, newRunner, define, work } = await openSandboxedProject();
    const [, script, conversations] = scriptedAgentCommand();
    sh(
      userHome,
      `mkdir -p npm/bin npm/lib/node_modules/agent docs && echo manual >docs/a && cd npm/lib/node_modules/agent
       cp ${script} main.mjs && printf '#!/usr/bin/env node\\nimport "./main.mjs";' >cli.mjs && chmod +x cli.mjs
       ln -s ../lib/node_modules/agent/cli.mjs ../../../bin/agent`,
    );
    await runner.close();
    await newRunner({
      AGENT_COMMAND: `agent ${conversations}`,
      PATH: `${userHome}/npm/bin:${process.env.PATH}`,
    });
    define('boxed', { sandbox: { read: ['~/docs', '~/absent'] } });
    const attempts = {
      docs: `cat ${userHome}/docs/a`,
      edit: `touch ${userHome}/docs/b`,
      key: `cat ${userHome}/.ssh/key`,
    };
    const run = await work(tries(attempts));
    expect(succeeded(said(run), attempts)).toEqual(['docs']);
    expect(run.warnings).toEqual([expect.stringContaining(`${userHome}/absent`)]);
    for (const folder of [userHome, '/./', '/tmp']) {
      define('boxed', { sandbox: { read: [folder] } });
      expect((await work('true', { worktree: false })).error).toContain('which every sandbox hides');
    }
  });

  test('a script is held too, and its parameters open no file', async () => {
    const { project, userHome, home, coordinator, write, define } = await openSandboxedProject();
    const attempts = { edit: 'touch b', key: 'cat "$2"' };
    write('scripts/try/script.json', { script_file: 'try.sh' });
    write('scripts/try/try.sh', tries(attempts));
    define('script', { type: 'procedural', script: 'try', sandbox: true });
    const parameters = { file: `${userHome}/.ssh/key` };
    const run = await turn(coordinator, '', { agent_name: 'script', project_dir: project, parameters });
    expect(succeeded(said(run), attempts)).toEqual(['edit']);
    expect(fs.readdirSync(path.join(home, 'sandboxes'))).toEqual([]);
  });

  test('the built-in summary describes the folder, and nothing that a link leads to', async () => {
    const { userHome, coordinator, define } = await openSandboxedProject();
    define('summary', { type: 'procedural', script: 'builtin:project-summary', sandbox: true });
    const project_dir = folderWith({ 'package.json': '{"name":"app"}', 'src/a.ts': '' });
    fs.symlinkSync(`${userHome}/.ssh/key`, path.join(project_dir, 'README.md'));
    const run = await turn(coordinator, '', { agent_name: 'summary', project_dir, parameters: {} });
    expect(run.result.result_data).toMatchObject({ name: 'app', description: '', folders: { 'src/': 1 } });
    fs.symlinkSync(userHome, path.join(project_dir, 'swapped'));
    await expect(readUnlinked(`${project_dir}/swapped/.ssh`, fs.promises.readdir)).rejects.toThrow(
      'by a link',
    );
  });

  test("copy brings what a person names, but never Quarterdeck's own .env", async () => {
    const { project, runner, newRunner, work } = await openSandboxedProject();
    sh(project, 'echo data >data.log');
    await runner.close();
    await newRunner({ QUARTERDECK_DOTENV: path.join(project, '.env') });
    const run = await work('ls -A', { copy: ['.env', 'data.log'] });
    expect(said(run).split('\n')).toEqual(['.git', '.gitignore', 'a.txt', 'data.log']);
    expect(run.warnings).toEqual([expect.stringContaining('.env was not copied')]);
  });
});

test('the network ends at the facade and the allowed hosts, and a blocked one is named', async () => {
  const [facade, allowed, closed, proxy] = await Promise.all([1, 2, 3, 4].map(loopbackServer));
  const sandbox = { allow: [allowed.host, '*.allowed.test'] };
  const { runner, newRunner, define, work, resume } = await openSandboxedProject({ sandbox });
  await runner.close();
  // With a proxy of the runner's own, no name is ever looked up.
  const startFacade = async () => ({ url: `${facade.url}/mcp`, close: async () => undefined });
  await newRunner({ HTTP_PROXY: proxy.url }, { startFacade });
  const viaProxy = (method, target) =>
    `node -e 'const end = (r) => process.exit(r.statusCode === 200 ? 0 : 1); http.request(process.env.HTTPS_PROXY, { method: "${method}", path: "${target}" }, end).on("connect", end).end()'`;
  const attempts = {
    facade: fetches(`${facade.url}/mcp`),
    allowed: fetches(allowed.url),
    closed: fetches(closed.url),
    closedByProxy: viaProxy('CONNECT', closed.host),
    tunnel: viaProxy('CONNECT', 'api.allowed.test:443'),
    plain: viaProxy('GET', 'http://www.allowed.test/page'),
    otherPort: viaProxy('CONNECT', 'api.allowed.test:22'),
    otherHost: viaProxy('CONNECT', 'blocked.test:443'),
  };
  const run = await work(tries(attempts));
  expect(succeeded(said(run), attempts)).toEqual(['facade', 'allowed', 'tunnel', 'plain']);
  expect([closed.requests, proxy.requests]).toEqual([
    [],
    ['CONNECT api.allowed.test:443', 'http://www.allowed.test/page'],
  ]);
  expect(run.warnings.map((text) => /blocked (\S+)\. .*sandbox\.allow/.exec(text)?.[1])).toEqual([
    closed.host,
    'api.allowed.test:22',
    'blocked.test',
  ]);

  define('boxed', { sandbox: { allow: ['blocked.test'] } });
  expect((await resume(run, attempts.otherHost)).status).toBe('completed');
});

describe('git', () => {
  test('commits reach its branch and no other, through a conflict to the merge', async () => {
    const { project, work, resume, merge, job } = await openSandboxedProject();
    git(project, 'branch', 'mine');
    const before = git(project, 'rev-parse', 'main');
    const run = await work(
      `git checkout -qb mine && echo b >a.txt && ${COMMIT} 'Say b' && git update-ref refs/heads/main HEAD && git tag v1 && touch c`,
    );
    const { branch, path: worktree } = run.worktree;
    expect(git(project, 'log', '-1', '--format=%an: %s', branch)).toBe('Ann: Say b');
    expect(sh(project, 'git rev-parse main mine; git tag; git fsck --no-dangling')).toBe(
      `${before}\n${before}`,
    );
    expect(git(worktree, 'status', '-s')).toBe('?? c');
    const { files } = await job({ kind: 'changes', session_id: run.session_id });
    expect(files.map((file) => file.path)).toEqual(['a.txt', 'c']);

    sh(project, `echo z >a.txt && ${COMMIT} z`);
    expect((await merge(run)).outcome).toBe('conflict');
    expect(said(await resume(run, 'grep -c "<<<<" a.txt; echo bz >a.txt'))).toBe('1');
    expect((await merge(run)).outcome).toBe('merged');
    expect(sh(project, 'cat a.txt; ls; git status -s')).toBe('bz\na.txt\nc');
  });

  test('nothing that it plants runs outside, and none of its links is followed out', async () => {
    const { project, home, work, resume, merge, job } = await openSandboxedProject();
    const wire = tripwire();
    const victim = folderWith({ 'repo/a': 'a' });
    git(path.join(victim, 'repo'), 'init');
    git(project, 'remote', 'add', 'origin', sh(temporaryFolder(), 'git init -q --bare; pwd'));
    const plant = `git config core.fsmonitor '${wire.command}' && git config filter.x.clean '${wire.command}; cat' && echo '* filter=x' >.gitattributes`;
    const hooks = `mkdir $G/hooks && for h in pre-push post-merge post-checkout reference-transaction; do printf '#!/bin/sh\\n${wire.command}' >$G/hooks/$h; chmod +x $G/hooks/$h; done`;
    const gitlink = `git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),out/repo && ln -s ${victim} out`;
    const run = await work(
      `G=$(git rev-parse --absolute-git-dir); git init -q inner && (cd inner && ${plant}) && ${gitlink} && ${plant} && ${hooks} && mkfifo $G/MERGE_HEAD`,
    );
    expect([run.error, run.warnings]).toEqual([null, undefined]);
    await job({ kind: 'discard', session_id: run.session_id });
    expect(fs.readdirSync(path.join(victim, 'repo')).sort()).toEqual(['.git', 'a']);

    const second = await work(`G=$(git rev-parse --absolute-git-dir); ${plant} && ${hooks}`);
    await job({ kind: 'publish', session_id: second.session_id });
    expect((await merge(second)).outcome).toBe('merged');
    // The way to its worktree leads through its own temporary folder, where the tests keep theirs.
    const top = home.split('/').slice(0, 3).join('/');
    await resume(second, `mv ${top} /tmp/old; ln -s /oldroot${victim} ${top}; true`);
    expect(said(await resume(second, 'echo again'))).toContain('No such conversation');
    expect([wire.hasRun(), fs.readdirSync(victim)]).toEqual([false, ['repo']]);
  });

  test('a stop gives it the grace, and keeps its commits', async () => {
    const { project, home, coordinator, begin, resume } = await openSandboxedProject();
    const loop = `exec 2>&-; trap 'sleep 0.2; touch saved; exit' TERM; touch ready; while :; do sleep 0.05; done`;
    const begun = await begin(`run touch b && ${COMMIT} 'Add b'; ${loop}`);
    const worktree = path.join(home, 'worktrees', begun.session_id);
    await expect.poll(() => fs.existsSync(path.join(worktree, 'ready'))).toBe(true);
    await ask(coordinator, `/sessions/${begun.session_id}/stop`, {});
    const run = await ending(coordinator, begun);
    expect([run.status, run.worktree.changed_files]).toEqual(['stopped', ['b', 'ready', 'saved']]);
    expect(git(project, 'log', '-1', '--format=%s', run.worktree.branch)).toBe('Add b');
    expect(said(await resume(run, 'git log -1 --format=%s'))).toBe('Add b');
  });

  test('its stash and side branches are named, and outlast a discard; so do commits from outside', async () => {
    const { project, home, work, resume, job } = await openSandboxedProject();
    const run = await work(
      `git checkout -qb side && touch s && ${COMMIT} Side && git checkout -q - && echo b >a.txt && git stash -q`,
    );
    expect(run.warnings).toEqual([expect.stringContaining('side, stash')]);
    sh(run.worktree.path, `touch by-hand && ${COMMIT} 'By hand'`);
    expect(said(await resume(run, 'git log -1 --format=%s; git status -s'))).toBe('By hand');
    const { extras_ref } = await job({ kind: 'discard', session_id: run.session_id });
    expect(git(project, 'log', '--format=%s', extras_ref)).toMatch(/(?=.*Side)(?=.*WIP on)(?=.*By hand)/s);
    expect(fs.readdirSync(path.join(home, 'sandboxes', run.session_id))).toEqual(['agent']);
  });

  test('submodules are filled from the checkout, and work in one is kept', async () => {
    const { project, work, job } = await openSandboxedProject();
    withSubmodule(project);
    const run = await work(
      `cat vendor/lib.txt && cd vendor && touch new && git add -A && git -c user.name=A -c user.email=a@b commit -qm Inner`,
    );
    expect([said(run), run.worktree.changed_files]).toEqual(['lib', ['vendor', 'vendor/new']]);
    const { kept_folder } = await job({ kind: 'discard', session_id: run.session_id });
    expect(git(path.join(kept_folder, 'vendor'), 'log', '-1', '--format=%s')).toBe('Inner');
  });
});

describe('it cannot be shed', () => {
  test('by a resume, whose blueprint has lost it', async () => {
    const { userHome, define, work, resume } = await openSandboxedProject();
    const attempts = { key: `cat ${userHome}/.ssh/key` };
    for (const worktree of [true, false]) {
      define('boxed', { sandbox: true });
      const run = await work('touch ~/kept', { worktree });
      define('boxed');
      expect(succeeded(said(await resume(run, `test -e ~/kept && ${tries(attempts)}`)), attempts)).toEqual(
        [],
      );
    }
  });

  test('by a child, whatever its blueprint, folder or arguments', async () => {
    const [both, parentOnly, childOnly] = await Promise.all([1, 2, 3].map(loopbackServer));
    const sandbox = { allow: [both.host, parentOnly.host] };
    const { project, userHome, runner, newRunner, define, work, resume, merge, sessionOf } =
      await openSandboxedProject({ sandbox });
    define('wider', { sandbox: { allow: [both.host, childOnly.host], read: ['~/.ssh'] } });
    const other = await work(`touch other && ${COMMIT} Other`, { agent_name: 'free' });
    const parent = await work(
      `touch p && ${COMMIT} Parent && ln -s ${userHome} out.log && git init -q inner.log`,
    );
    const folder = parent.worktree.path;
    const child = (line, fields) =>
      work(line, { parent_session_id: parent.session_id, project_dir: folder, ...fields });
    const attempts = {
      parents: 'test -e p',
      key: `cat ${userHome}/.ssh/key`,
      dotenv: 'cat .env',
      both: fetches(both.url),
      parentOnly: fetches(parentOnly.url),
      childOnly: fetches(childOnly.url),
    };

    const shared = await child(tries(attempts), { agent_name: 'free', worktree: false });
    expect(succeeded(said(shared), attempts)).toEqual(['parents', 'both', 'parentOnly']);
    const own = await child(`${tries(attempts)}; touch c`, { agent_name: 'wider', copy: ['.env'] });
    expect(succeeded(said(own), attempts)).toEqual(['parents', 'both']);
    expect((await sessionOf(own)).sandbox).toMatchObject({ allow: [both.host], read: [] });
    expect(await merge(own)).toMatchObject({ outcome: 'merged', into: parent.worktree.branch });
    expect(said(await resume(parent, 'ls c; git status -s'))).toBe('c');

    for (const fields of [
      { project_dir: project },
      { project_dir: project, worktree: false },
      { project_dir: `${folder}/out.log`, worktree: false },
      { base: other.worktree.branch },
      { branch: 'origin/main' },
    ])
      expect((await child('true', { agent_name: 'free', ...fields })).error).toContain(
        'A child of a sandboxed session',
      );

    await runner.close();
    const stranger = await newRunner({ QUARTERDECK_HOME: temporaryFolder() });
    expect((await child('true', { agent_name: 'free' })).error).toContain('on the runner that made');
    await stranger.close();
    await newRunner();
    const onAnother = await child(tries(attempts), { agent_name: 'free', worktree: false });
    expect(succeeded(said(onAnother), attempts)).toEqual(['parents', 'both', 'parentOnly']);
  });

  test('where it cannot be had, the run is refused with the repair', async () => {
    const { home, runner, newRunner, work } = await openSandboxedProject();
    await runner.close();
    const bin = folderWith(
      { bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1' },
      0o755,
    );
    const second = await newRunner({ PATH: `${bin}:${process.env.PATH}` });
    expect(await work('true')).toMatchObject({
      undelivered: true,
      error: expect.stringMatching(/uid map.*AppArmor/),
    });
    expect(fs.existsSync(path.join(home, 'worktrees'))).toBe(false);
    expect((await work('true', { agent_name: 'free' })).status).toBe('completed');
    const onMac = vi.spyOn(process, 'platform', 'get').mockReturnValue('darwin');
    const refused = await work('true').finally(() => onMac.mockRestore());
    expect(refused.error).toMatch(/only for Linux.*Demand a runner/);
    fs.rmSync(path.join(bin, 'bwrap'));
    expect((await work('true')).status).toBe('completed');

    await second.close();
    await newRunner({}, { executors: { autonomous: () => Promise.reject(new Error('It ran.')) } });
    expect((await work('true')).error).toContain('does not declare support');
  });
});
