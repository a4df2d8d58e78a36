import fs from 'node:fs';
import path from 'node:path';
import { scriptedAgentCommand, temporaryFolder } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { acpTurn, CONFIGURED_SECRET, type TurnOptions } from '../../test/acp-turn.js';
import type { AgentCommand, McpServer } from '../executor.js';

const agentThat = (...traits: Parameters<typeof scriptedAgentCommand>): Partial<AgentCommand> => ({
  command: scriptedAgentCommand(...traits),
});
const inspect = async (options: TurnOptions): Promise<unknown> =>
  JSON.parse((await acpTurn('inspect', options)).text);
const serverWith = (token: string): McpServer => ({
  name: 'team',
  url: 'http://127.0.0.1:1/mcp',
  headers: { token },
});

test('a turn gives the answer, the usage and a transcript', async () => {
  const { result, usage, error, events, boundId } = await acpTurn('Hello ⚓');
  expect({ result, usage, error }).toEqual({
    result: { result_text: 'Hello ⚓', result_data: null },
    usage: { input_tokens: 10, output_tokens: 5, cached_input_tokens: null, cost_usd: null },
  });
  expect(events.map(({ role, content }) => [role, content?.[0]?.text])).toEqual([
    ['user', 'Hello ⚓'],
    ['assistant', 'Hello ⚓'],
  ]);
  expect(boundId).toBeDefined();
});

describe('the session', () => {
  test('gets the folder, the servers, the system prompt and a mode that asks', async () => {
    const cwd = temporaryFolder();
    const mcpServers = [serverWith('a'), { name: 'local', command: 'tool', args: ['-v'], env: { A: 'b' } }];
    expect(await inspect({ cwd, mcpServers, blueprint: { system_prompt: 'Be brief.' } })).toMatchObject({
      cwd,
      mode: 'default',
      systemPrompt: {
        mode: 'append',
        content: [{ type: 'text', text: expect.stringMatching(/^Be brief.\n\nA policy/) }],
      },
      mcpServers: [
        { type: 'http', name: 'team', headers: [{ name: 'token', value: 'a' }] },
        { name: 'local', command: 'tool', args: ['-v'], env: [{ name: 'A', value: 'b' }] },
      ],
    });
  });

  test.each<[string, TurnOptions]>([
    ['auto', { agent: { mode: 'auto' } }],
    ['default', { agent: agentThat('--mode-option') }],
    ['read-only', { blueprint: { permissions: { edit: false } } }],
  ])('is put in mode %s', async (mode, options) => {
    expect(await inspect(options)).toMatchObject({ mode });
  });

  test('without a system prompt gets the instructions once, in its first prompt', async () => {
    const options = { agent: agentThat('--no-system-prompt'), blueprint: { system_prompt: 'Be brief.' } };
    const { boundId } = await acpTurn('first', options);
    const { text } = await acpTurn('history', { ...options, resume: boundId });
    expect(JSON.parse(text)).toEqual(['<instructions>\nBe brief.\n</instructions>\n\nfirst', 'history']);
  });

  test.each([
    ['', 'Go on.'],
    ['Conflicts: a.', '<worktree>\nConflicts: a.\n</worktree>\n\nGo on.'],
  ])('of an unknown agent hears of %j, and not of its check', async (notices, prompt) => {
    const told = { briefing: `${notices}\n\nYour check: true`, notices };
    // It repeats a prompt that is no script.
    expect((await acpTurn('Go on.', { agent: agentThat('--no-system-prompt'), told })).text).toBe(prompt);
  });

  test.each([
    ['resume', agentThat()],
    ['load', agentThat('--load-only')],
  ])('goes on in a new process by %s, with new headers and nothing replayed', async (method, agent) => {
    const { boundId } = await acpTurn('first', { agent, mcpServers: [serverWith('old')] });
    const blueprint = { system_prompt: 'Be brief.' };
    expect(
      await inspect({ agent, blueprint, resume: boundId, mcpServers: [serverWith('new')] }),
    ).toMatchObject({
      method,
      sessionId: boundId,
      mode: 'default',
      systemPrompt: { content: [{ text: expect.stringMatching(/^Be brief.\n\nA policy/) }] },
      mcpServers: [{ headers: [{ value: 'new' }] }],
    });
  });
});

describe('an output schema', () => {
  const blueprint = {
    output_schema: { type: 'object', required: ['size'], properties: { size: { type: 'integer' } } },
  };

  test('makes the answer data', async () => {
    expect((await acpTurn('say Here: {"size": 3}', { blueprint })).result?.result_data).toEqual({ size: 3 });
  });

  test('that is missed twice fails the run, and both tries count', async () => {
    const { error, usage, events } = await acpTurn('say {"size": "big"}', { blueprint });
    expect(events[2]?.content?.[0]?.text).toContain('answer/size must be integer');
    expect(error).toContain('even after a correction');
    expect(usage).toEqual({ input_tokens: 20, output_tokens: 10, cached_input_tokens: null, cost_usd: null });
  });
});

describe('a stop', () => {
  test.each([
    ['sleep 600', { input_tokens: 10, output_tokens: 5, cached_input_tokens: null, cost_usd: null }],
    ['hang', undefined],
  ])('during `%s` ends the turn and keeps what was said', async (step, expectedUsage) => {
    const [cwd, stop] = [temporaryFolder(), new AbortController()];
    const turn = acpTurn(`say Half\nwrite began\n${step}`, { cwd, signal: stop.signal });
    await expect.poll(() => fs.existsSync(path.join(cwd, 'began'))).toBe(true);
    stop.abort();
    const { text, error, usage } = await turn;
    expect({ text, error, usage }).toEqual({
      text: 'Half',
      error: 'The turn was interrupted.',
      usage: expectedUsage,
    });
  });

  test('before the agent has answered ends the turn', async () => {
    const { error } = await acpTurn('hi', {
      agent: { command: ['sleep', '600'] },
      signal: AbortSignal.timeout(300),
    });
    expect(error).toBe('The turn was interrupted.');
  });
});

describe('a failure is explained', () => {
  const shell = (script: string): TurnOptions => ({ agent: { command: ['sh', '-c', script] } });
  const version2 = `read line; echo '{"jsonrpc":"2.0","id":0,"result":{"protocolVersion":2}}'; read line`;

  test.each<[string, TurnOptions, RegExp]>([
    ['fail No quota', {}, /^The agent "tester" failed during its turn: No quota$/],
    ['crash Out of memory', {}, /exited with status 3 during its turn.\nIts last output:\nOut of memory$/],
    ['stop max_tokens', {}, /token limit. Resume it/],
    ['no login', { agent: agentThat('--no-login') }, /is not logged in .* It accepts: Scripted key/],
    ['a lost conversation', { resume: 'gone' }, /while loading the conversation.*No such conversation/],
    ['no resume', { agent: agentThat('--no-resume'), resume: 'any' }, /cannot resume .* Start a new session/],
    ['no HTTP', { agent: agentThat('--no-http'), mcpServers: [serverWith('a')] }, /over HTTP.*"team"/],
    ['a wrong mode', { agent: { mode: 'yolo' } }, /no mode "yolo". It offers: auto, default, read-only/],
    ['a bad schema', { blueprint: { output_schema: { $ref: '#/none' } } }, /output_schema cannot be used/],
    ['usage text', shell('echo Usage: tool; exit 2'), /status 2 before .* Protocol.*\nUsage: tool$/s],
    ['an echo', shell('cat'), /before it had spoken the Agent Client Protocol/],
    ['another version', shell(version2), /does not speak version 1/],
    ['a kill', shell('sleep 600 & kill -9 $$'), /was killed by SIGKILL/],
    ['silence', { ...shell('sleep 600'), startLimitMs: 200 }, /was silent for 0.2 s before/],
  ])('%s', async (prompt, options, explanation) => {
    expect((await acpTurn(prompt, options)).error).toMatch(explanation);
  });

  test.each([
    ['a deep id', '{"jsonrpc":"2.0","method":"x","id":%s}'],
    ['a deep batch', '%s'],
    ['a deep error', '{"jsonrpc":"2.0","id":0,"error":{"code":1,"message":"No","data":%s}}'],
  ])('after %s', async (_, frame) => {
    const file = path.join(temporaryFolder(), 'line');
    fs.writeFileSync(file, `${frame.replace('%s', '['.repeat(1_000_000) + ']'.repeat(1_000_000))}\n`);
    const { error } = await acpTurn('hi', shell(`read line; cat ${file}; exit 4`));
    expect(error).toContain('before it had spoken the Agent Client Protocol');
  });

  test('after a message that never ends', async () => {
    const { error } = await acpTurn('hi', shell('yes | tr -d "\\n"'));
    expect(error).toContain('before it had spoken the Agent Client Protocol');
  });

  test("without the agent's secrets, colours or stack frames", async () => {
    const script = String.raw`printf '\033[31mbad key %s\n    at main (/a.js:1:1)\n' "$MODEL_KEY" >&2; exit 1`;
    const agent = { ...shell(script).agent, env: { MODEL_KEY: 'correct-horse-battery' } };
    expect((await acpTurn('hi', { agent })).error).toMatch(/Its last output:\nbad key \S{1,12}$/);
  });

  test("without a part of the runner's secret, where a line is cut", async () => {
    const { error } = await acpTurn('hi', shell(`echo ${'.'.repeat(285)}${CONFIGURED_SECRET} >&2; exit 1`));
    expect(error).toMatch(/\.\[redacted]$/);
  });

  test('in full, and a huge error keeps both of its ends', async () => {
    const errorOf = async (length: number) =>
      (await acpTurn(`fail First ${'a '.repeat(length / 2)}last: ${CONFIGURED_SECRET}`)).error;
    expect(await errorOf(6000)).toMatch(/: First (a ){3000}last: \[redacted]$/);
    const huge = await errorOf(50_000);
    expect(huge).toMatch(/: First [a ]+…[a ]+last: \[redacted]$/);
    expect(huge).toHaveLength(8000);
  });

  test('and what the agent had said is kept', async () => {
    expect(await acpTurn('say So far\ncrash')).toMatchObject({
      text: 'So far',
      error: expect.any(String) as string,
    });
  });
});
