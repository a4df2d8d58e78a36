import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { connect, type Connection } from '@quarterdeck/contract-suite';
import { newRepository, runBin, scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { openView } from './host.js';

const TOOL = 'get_agent_session_changes';

export function changesView() {
  let server: Connection;
  let home: { QUARTERDECK_HOME: string };
  let repository: string;
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', ...args], {
      cwd: repository,
      encoding: 'utf8',
    });
  const work = async (title: string, prompt: string, more = {}) => {
    const { data, error } = await server.call('start_agent_session', {
      title,
      prompt,
      project_dir: repository,
      worktree: true,
      ...more,
    });
    expect(error).toBeUndefined();
    return data!.session_id as string;
  };

  beforeAll(async () => {
    home = { QUARTERDECK_HOME: temporaryFolder() };
    repository = newRepository();
    server = await connect('orchestrator-mcp', {
      env: { ...home, AGENT_COMMAND: scriptedAgentCommand().join(' ') },
      client: '2.x',
    });
  });
  afterAll(async () => {
    await server.close();
    await runBin('orchestrator-mcp', ['local', 'stop', '--force'], home);
  });

  test('shows the check and each file, also one beyond the first page, and merges after asking', async () => {
    const script = [
      'write app/page.html <script>alert(1)</script>',
      'sh seq -f "line %0100g of a long list" 401 > list.txt',
      'write notes.md The last file',
    ];
    const session_id = await work('Add the page', script.join('\n'), { check: 'test -f notes.md' });
    const { page, view, text, textsOf, press, confirm, overflow, shoot } = await openView(server, TOOL, {
      session_id,
    });
    await expect.poll(text).toMatch(/Add the page[^]*to review[^]*Check\s+passed\s+test -f notes.md/);
    await expect.poll(textsOf('.diff-code')).toEqual(['<script>alert(1)</script>', 'The last file']);
    await shoot('changes');
    await view.locator('.diff-header', { hasText: 'list.txt' }).click();
    await expect
      .poll(() => view.getByLabel('list.txt', { exact: true }).textContent())
      .toContain('01 of a long list');
    await view.locator('.diff-header', { hasText: 'list.txt' }).click();
    await page.setViewportSize({ width: 360, height: 760 });
    expect(await overflow()).toBe(0);
    await shoot('changes-narrow');

    await press('Merge');
    expect(fs.existsSync(path.join(repository, 'notes.md'))).toBe(false);
    await confirm('Merge');
    await expect.poll(textsOf('.view-note')).toEqual(['merged']);
    expect(await textsOf('header button')()).toEqual([]);
    expect(git('show', 'HEAD:notes.md')).toBe('The last file');
  });

  test('stops asking after a merge once the client declines, and shows its end at a refresh', async () => {
    const [hold, checking] = ['hold', 'checking'].map((name) => path.join(home.QUARTERDECK_HOME, name));
    const check = `while [ -e ${hold} ]; do touch ${checking}; sleep 0.1; done`;
    const session_id = await work('Slow check', 'write slow.txt Slow', { check });
    fs.writeFileSync(path.join(repository, 'moved.txt'), 'So the merge is checked anew');
    git('add', 'moved.txt');
    git('commit', '-m', 'Move on');
    fs.writeFileSync(hold, '');
    const { view, host, textsOf, press, confirm } = await openView(server, TOOL, { session_id });
    await press('Merge');
    await confirm('Merge');
    await expect.poll(() => fs.existsSync(checking)).toBe(true);
    host.declines = true;
    await expect
      .poll(() => view.getByRole('group', { name: 'Merge outcome' }).innerText())
      .toMatch(/may still go through.*The user declined/);

    fs.rmSync(hold);
    await server.call('merge_agent_sessions', { session_ids: [session_id] });
    host.declines = false;
    await press('Refresh');
    await expect.poll(textsOf('.view-note')).toEqual(['merged']);
  });

  test('keeps its path, names a conflict, reports a merge that failed, and sends a review', async () => {
    const session_id = await work('Reword it', 'write app/a.txt from the agent\nwrite other.txt elsewhere');
    fs.writeFileSync(path.join(repository, 'app/a.txt'), 'from the target');
    git('commit', '-am', 'Reword it too');
    // A client that lets a view call nothing still gets the diff.
    const alone = await openView(server, TOOL, { session_id }, { capabilities: {} });
    await expect.poll(alone.textsOf('.diff-code-insert')).toEqual(['from the agent', 'elsewhere']);
    expect(await alone.textsOf('button:not(.diff-header)')()).toEqual([]);
    expect(alone.host.calls).toEqual([]);

    const { page, view, host, text, textsOf, press, confirm, shoot } = await openView(server, TOOL, {
      session_id,
      path: 'app',
    });
    await expect.poll(text).toMatch(/1 file would conflict with \w+: app\/a.txt/);
    await press('Merge');
    await confirm('Merge');
    await expect
      .poll(() => view.getByRole('group', { name: 'Merge outcome' }).innerText())
      .toContain('Not merged.');
    expect(await textsOf('.diff-header code')()).toEqual(['app/a.txt']);
    expect(git('show', 'HEAD:app/a.txt')).toBe('from the target');
    await shoot('changes-conflict');

    await press('Comment on line 1 of app/a.txt');
    await page.keyboard.type('Keep both.');
    await press('Send 1 comment');
    await confirm('Send to the agent');
    await expect.poll(text).toContain('Sent your review to the agent.');
    expect(host.calls.find(({ name }) => name === 'resume_agent_session')!.arguments.prompt).toContain(
      '> from the agent\nKeep both.',
    );
  });
}
