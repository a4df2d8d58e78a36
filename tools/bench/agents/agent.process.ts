// An ACP agent with no model. It writes as fast as the runner reads.
import { once } from 'node:events';
import fs from 'node:fs';
import readline from 'node:readline';
import { LAST_WORDS, type Script } from './script.js';

const SESSION_ID = 'conversation';
const SENTENCE = 'The parser reads each line once, and keeps what the next step needs. ';
const CHUNK = SENTENCE.repeat(10).slice(0, 250);
const OUTPUT = SENTENCE.repeat(20).slice(0, 1000);

async function write(message: object): Promise<void> {
  if (!process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`))
    await once(process.stdout, 'drain');
}

const notify = (update: object): Promise<void> =>
  write({ method: 'session/update', params: { sessionId: SESSION_ID, update } });

const say = (text: string): Promise<void> =>
  notify({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });

async function callTool(step: number): Promise<void> {
  const [toolCallId, path] = [`call-${step}`, `src/file-${step}.ts`];
  const call = { toolCallId, title: `Read ${path}`, kind: 'read', rawInput: { path } };
  await notify({ sessionUpdate: 'tool_call', status: 'in_progress', ...call });
  const content = [{ type: 'content', content: { type: 'text', text: OUTPUT } }];
  await notify({ sessionUpdate: 'tool_call_update', status: 'completed', toolCallId, content });
}

async function follow({ steps, bytes, callsTool, endFile }: Script): Promise<object> {
  for (let step = 0; step < steps; step++) {
    for (let said = 0; said < bytes; said += CHUNK.length) await say(CHUNK);
    if (callsTool) await callTool(step);
  }
  await say(LAST_WORDS);
  fs.writeFileSync(endFile, String(process.hrtime.bigint()));
  return { stopReason: 'end_turn' };
}

const handlers: Record<string, (params: { prompt: { text: string }[] }) => object | Promise<object>> = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }),
  'session/new': () => ({ sessionId: SESSION_ID }),
  'session/prompt': ({ prompt }) =>
    follow(JSON.parse(/\{"steps".*\}/.exec(prompt.at(-1)?.text ?? '')?.[0] ?? '')),
};

for await (const line of readline.createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) await write({ id, result: (await handlers[method]?.(params)) ?? {} });
}
