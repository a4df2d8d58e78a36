import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { sh } from './project.js';
import { openSandboxedProject } from './sandboxed.js';
import { git } from './support.js';

const said = (run) => run.result?.result_text?.trim() ?? run.error;
const COMMIT = 'git add -A && git commit -qm';

describe('a filter that the sandbox cannot run', () => {
  async function withFilter(isGlobal = false) {
    const opened = await openSandboxedProject({ files: { '.gitattributes': '*.sec filter=crypt\n' } });
    const { project, userHome } = opened;
    const script = path.join(userHome, 'crypt');
    fs.writeFileSync(script, '#!/bin/sh\ntr a-z n-za-m\n', { mode: 0o755 });
    const scope = isGlobal ? `--file=${userHome}/.gitconfig` : '--local';
    for (const way of ['clean', 'smudge']) git(project, 'config', scope, `filter.crypt.${way}`, script);
    return opened;
  }

  test('refuses the run if a tracked file uses it', async () => {
    const { project, home, work } = await withFilter();
    sh(project, `echo plain >k.sec && ${COMMIT} Secret`);
    expect((await work('true')).error).toMatch(/filter "crypt" applies to "k\.sec".*without worktree/);
    expect(fs.readdirSync(path.join(home, 'worktrees'))).toEqual([]);
    expect(said(await work('cat k.sec', { agent_name: 'free' }))).toBe('plain');
  });

  test.each([false, true])('lets no new file pass unfiltered (global: %s)', async (isGlobal) => {
    const { work, resume, merge } = await withFilter(isGlobal);
    const run = await work('touch b; echo plain >k.sec; git add k.sec 2>/dev/null || echo refused');
    expect(said(run)).toBe('refused');
    expect(await merge(run)).toMatchObject({ outcome: 'blocked', message: expect.stringContaining('k.sec') });
    await resume(run, 'rm k.sec');
    expect((await merge(run)).outcome).toBe('merged');
  });
});
