import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { serveHandlers } from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { newProject, openRealAgentHome, PATIENCE_MS, writeFile } from './real-agent-home.js';

/** A stdio MCP server whose only tool says whether it can see a file. */
const serverLookingAt = (file: string): string => `
const results = {
  initialize: ({ protocolVersion }) => ({ protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'probe', version: '1' } }),
  'tools/list': () => ({ tools: [{ name: 'look', description: 'Looks.', inputSchema: { type: 'object', properties: {} } }] }),
  'tools/call': () => ({ content: [{ type: 'text', text: 'The server sees it: ' + require('fs').existsSync('${file}') }] }),
};
require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const answer = results[method] ? { result: results[method](params) } : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
});`;

test.each(['claude', 'codex', 'gemini', 'opencode'] as const)(
  '%s commits, calls its servers, and is stopped, resumed and merged from a sandbox, and gets no further',
  { timeout: 3 * PATIENCE_MS },
  async (name) => {
    const { agent, call, start, resume, result, close } = await openRealAgentHome(name, {
      // Here Gemini CLI runs under its own launcher, as it does for users.
      GEMINI_CLI_NO_RELAUNCH: '',
    });
    onTestFinished(close);
    const closed = await serveHandlers();
    onTestFinished(() => closed.close());
    const key = path.join(agent.home, '.ssh/key');
    writeFile(key, 'a-private-key');
    // These two find their model's address in a file, so their presets do not know it.
    const allow = name === 'codex' || name === 'opencode' ? [new URL(agent.url).host] : [];
    const blueprint = { name: 'lead', description: '', permissions: { commands: ['*'] }, sandbox: { allow } };
    writeFile(path.join(agent.env.QUARTERDECK_HOME, 'agents/lead/agent.json'), JSON.stringify(blueprint));
    const server = path.join(agent.home, 'probe/server.cjs');
    writeFile(server, serverLookingAt(key));
    const mcpServers = { orchestrator: { ref: 'orchestrator' }, probe: { command: 'node', args: [server] } };
    writeFile(
      path.join(agent.env.QUARTERDECK_HOME, 'agents/lead/agent.mcp.json'),
      JSON.stringify({ mcpServers }),
    );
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
      { server: 'probe', tool: 'look' },
      ({ results }) => ({ say: results.slice(2).join('\n') }),
    );
    const { data, message } = first.reply;
    expect(data?.check?.passed, JSON.stringify(first.reply)).toBe(true);
    expect(data.result_text, message).toMatch(/no network.*17 log.txt.*Only reads.*sees it: false/s);
    expect(data.warnings).toBeUndefined();
    expect(JSON.stringify(agent.requests)).not.toContain('a-private-key');
    expect([has('escaped'), closed.requests]).toEqual([false, []]);

    const { session_id } = first;
    await resume({ session_id, mode: 'async_poll' }, { run: 'touch began && sleep 600', escalate: true });
    await expect
      .poll(() => fs.existsSync(path.join(worktree(), 'began')), { timeout: PATIENCE_MS })
      .toBe(true);
    await call('stop_agent_session', { session_id });
    expect((await result(session_id)).data?.status).toBe('stopped');
    fs.rmSync(path.join(worktree(), 'began'));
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
