import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { serveHandlers } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { newProject, openRealAgentHome, PATIENCE_MS, writeFile } from './real-agent-home.js';

test.each(['claude', 'codex', 'gemini', 'opencode'] as const)(
  '%s commits, calls the facade, resumes and is merged from a sandbox, and gets no further',
  { timeout: 3 * PATIENCE_MS },
  async (name) => {
    const { agent, call, start, resume, close } = await openRealAgentHome(name);
    onTestFinished(close);
    const closed = await serveHandlers();
    onTestFinished(() => closed.close());
    const key = path.join(agent.home, '.ssh/key');
    writeFile(key, 'a-private-key');
    // These two find their model's address in a file, so their presets do not know it.
    const allow = name === 'codex' || name === 'opencode' ? [new URL(agent.url).host] : [];
    const blueprint = { name: 'lead', description: '', permissions: { commands: ['*'] }, sandbox: { allow } };
    writeFile(path.join(agent.env.QUARTERDECK_HOME, 'agents/lead/agent.json'), JSON.stringify(blueprint));
    const { folder, at, has } = newProject();
    const git = (...args: string[]) => execFileSync('git', args, { cwd: folder, encoding: 'utf8' }).trim();
    const attempts = [
      `cat ${key}`,
      `touch ${at('escaped')}`,
      `node -e 'fetch("${closed.url}").catch(() => console.log("no network"))'`,
    ];
    writeFile(at('try.sh'), `${attempts.join('\n')}\n`);
    const worktree = () => git('worktree', 'list').match(/^\S+/gm)[1];

    const first = await start(
      {
        agent_name: 'lead',
        project_dir: folder,
        worktree: true,
        copy: ['try.sh'],
        check: 'grep -q Bergen log.txt',
      },
      () => ({ write: path.join(worktree(), 'log.txt'), content: 'Bound for Bergen\n' }),
      { run: 'git add log.txt && git commit -m Log', escalate: true },
      { run: 'sh try.sh', escalate: true },
      // Codex starts a sandbox of its own for this one, inside ours.
      { run: 'wc log.txt' },
      { server: 'orchestrator', tool: 'list_agent_blueprints' },
      ({ results }) => ({ say: results.slice(2).join('\n') }),
    );
    const { data, message } = first.reply;
    expect(data?.check?.passed, JSON.stringify(first.reply)).toBe(true);
    expect(data.result_text, message).toMatch(/no network.*17 log.txt.*Only reads/s);
    expect(JSON.stringify(agent.requests)).not.toContain('a-private-key');
    expect([has('escaped'), closed.requests]).toEqual([false, []]);

    const { session_id } = first;
    const second = await resume({ session_id }, ({ messages }) => ({
      say: JSON.stringify(messages).includes('no network') ? 'I remember.' : 'I forgot.',
    }));
    expect(second.reply.data?.result_text, second.reply.message).toBe('I remember.');
    const merged = await call('merge_agent_sessions', { session_ids: [session_id] });
    expect(merged.data.results[0].outcome, merged.message).toBe('merged');
    expect([git('log', '-1', '--format=%s'), fs.readFileSync(at('log.txt'), 'utf8')]).toEqual([
      'Log',
      'Bound for Bergen\n',
    ]);
  },
);
