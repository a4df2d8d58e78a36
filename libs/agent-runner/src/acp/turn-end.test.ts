import { scriptedAgentCommand } from '@quarterdeck/testing';
import { describe, expect, test } from 'vitest';
import { acpTurn } from '../../test/acp-turn.js';

const step = (name: string, value: unknown): string => `${name} ${JSON.stringify(value)}`;
const lines = (...steps: string[]): string => steps.join('\n');
const chunk = (content: unknown) => ({ sessionUpdate: 'agent_message_chunk', content });
const systemError = step('update', {
  sessionUpdate: 'session_info_update',
  _meta: { codex: { threadStatus: { type: 'systemError' } } },
});

describe('a turn fails, with the cause,', () => {
  test.each([
    [
      'at an error that ends normally',
      lines('say Let me see', systemError, 'say 429 Too Many Requests'),
      /its turn: 429 Too Many Requests\. Resume/,
    ],
    [
      'if the error comes before its signal',
      lines('say Credit too low.', systemError),
      /its turn: Credit too low\. Resume/,
    ],
    [
      'if it is empty',
      lines('stderr 429 slow down', 'silent'),
      /without a word or a tool call.*\n429 slow down$/s,
    ],
    ['if it holds only blanks', 'say  ', /without a word/],
    [
      'at a refusal that is a spent quota',
      step('respond', { stopReason: 'refusal', _meta: { x: { error: { message: 'Quota spent' } } } }),
      /its turn: Quota spent\. Resume/,
    ],
    [
      'wherever `_meta` has the cause',
      step('respond', { stopReason: 'refusal', _meta: { why: 'quota exceeded' } }),
      /^(?!.*Rephrase).*quota exceeded/,
    ],
    [
      'at a limit after a tool call',
      lines(
        'say Let me look.',
        step('update', { sessionUpdate: 'tool_call', toolCallId: '1', status: 'completed' }),
        'stderr 429 Too Many Requests',
      ),
      /middle of its work.*\n429 Too Many Requests$/s,
    ],
    ['at a list of errors', step('respond', { _meta: { errors: [{ code: 429 }] } }), /its turn: 429/],
    [
      'at an error in the result',
      step('respond', { error: { message: 'Rate limit' } }),
      /its turn: Rate limit/,
    ],
    [
      'at a reason under another name',
      step('respond', { stopReason: null, stop_reason: 'max_tokens' }),
      /token limit/,
    ],
    ['at a reason of another type', step('respond', { stopReason: { type: 'refusal' } }), /refused/],
    ['at a broken response', lines('raw {"jsonrpc":"2.0","id":3,"result":{', 'sleep 600'), /not valid JSON/],
    ['at a plain refusal', 'stop refusal', /refused the task. Rephrase/],
    [
      'at an error beside a normal end',
      step('respond', { _meta: { errorMessage: 'Overloaded' } }),
      /its turn: Overloaded/,
    ],
    ['at an unknown reason', 'stop rate_limited', /with the reason "rate_limited"/],
    [
      'at an error that names no request',
      lines(step('raw', { jsonrpc: '2.0', id: null, error: 'No credit' }), 'sleep 600'),
      /its turn: No credit/,
    ],
  ])('%s', async (_, prompt, cause) => {
    expect((await acpTurn(prompt)).error).toMatch(cause);
  });
});

describe('the answer is whole', () => {
  const bare = (update: object): object => ({ method: 'session/update', params: { update } });
  const call = { toolCallId: 7, kind: 'novel', locations: 'none' };

  test.each([
    ['with text after the end of the turn', lines('say It is safe to ', 'late stop.')],
    ['if all of it comes late', lines('silent', 'late It is safe to stop.')],
    [
      'between logs',
      lines(
        'say It is safe to ',
        'raw [info] {',
        'raw {"id":2,"level":"info","error":"x"}',
        step('update', chunk({ text: 'stop.' })),
      ),
    ],
    [
      'after noise on the same line',
      lines('say It is safe to ', `raw \x1b[2KLoading…${JSON.stringify(bare(chunk('stop.')))}\r`),
    ],
    [
      'in a batch, and in a list of blocks',
      lines(
        'silent',
        step('raw', [bare(chunk('It is ')), bare(chunk([{ text: 'safe to ' }, { text: 'stop.' }]))]),
      ),
    ],
    [
      'around news of a call',
      lines(
        step('update', { sessionUpdate: 'tool_call', ...call }),
        'say It is safe to ',
        step('update', { sessionUpdate: 'tool_call_update', ...call, status: 'completed' }),
        step('update', chunk('stop.')),
      ),
    ],
    [
      'without what a sub-agent or a notice says',
      lines(
        step('raw', { method: 'session/update', params: { sessionId: 'sub', update: chunk('No.') } }),
        step('update', { sessionUpdate: 'notice', title: 'Old model' }),
        'say It is safe to stop.',
      ),
    ],
    [
      'without a stop reason or usable tokens',
      lines('say It is safe to stop.', step('respond', { stopReason: null, usage: { inputTokens: 'many' } })),
    ],
    [
      'beside an error that is none',
      lines('say It is safe to stop.', step('respond', { _meta: { error: 'none' } })),
    ],
    ['with another spelling of the end', lines('say It is safe to stop.', 'stop EndTurn')],
    [
      'beside a request that we do not serve',
      lines(step('raw', { id: 'x', method: 'fs/read_text_file' }), 'say It is safe to stop.'),
    ],
  ])('%s', async (_, prompt) => {
    const { text, error } = await acpTurn(prompt);
    expect({ text, error }).toEqual({ text: 'It is safe to stop.' });
  });
});

test('an agent is signed in with its key once it asks for that, and not without a key', async () => {
  const command = scriptedAgentCommand('--key-login');
  expect((await acpTurn('Hello', { agent: { command, env: { OPENAI_API_KEY: 'dummy' } } })).text).toBe(
    'Hello',
  );
  expect((await acpTurn('Hello', { agent: { command } })).error).toContain('is not logged in');
});

test('a broken update is skipped with a warning', async () => {
  const { warnings } = await acpTurn('raw {"jsonrpc":"2.0","method":"session/update","params":{');
  expect(warnings).toEqual([expect.stringContaining('lack a part')]);
});
