import fs from 'node:fs';
import path from 'node:path';
import {
  type ModelReply,
  type ModelRequest,
  startScriptedGemini,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { newHome } from './home.js';

const PARENT_TASK = 'Remember the word "halyard". Then have a helper find the harbour.';
const CHILD_TASK = 'Read harbour.txt and name the harbour.';

/** Parent and child share the model. Each fact in an answer comes from what the CLI sent. */
function think({ messages, last }: ModelRequest): ModelReply {
  const conversation = messages.map(({ text }) => text).join('\n');
  if (last.text.includes('<agent-callback')) {
    const [harbour, word] = [/The harbour is (\w+)/.exec(last.text), /the word "(\w+)"/.exec(conversation)];
    return `We sail to ${harbour?.[1]}, and the word was ${word?.[1]}.`;
  }
  if (last.tool === 'read_file') return `The harbour is ${/Port \w+/.exec(last.text)?.[0].slice(5)}.`;
  if (last.kind === 'result') return 'I have asked a helper.';
  if (last.text.endsWith(CHILD_TASK)) return { tool: 'read_file', args: { file_path: 'harbour.txt' } };
  return {
    tool: 'mcp_orchestrator_start_agent_session',
    args: { agent_name: 'general', prompt: CHILD_TASK, mode: 'async_callback' },
  };
}

test(
  "the real Gemini CLI delegates, and is resumed with its child's result",
  { timeout: 300_000 },
  async () => {
    const model = await startScriptedGemini(think);
    onTestFinished(() => model.close());
    const project = temporaryFolder();
    fs.writeFileSync(path.join(project, 'harbour.txt'), 'Port Stanley\n');
    const AGENT_COMMAND = [...model.command, '--acp'].map((word) => `"${word}"`).join(' ');
    const { call } = await newHome({ ...model.env, AGENT_COMMAND, GEMINI_CLI_NO_RELAUNCH: 'true' }).serve();

    const start = { agent_name: 'general', prompt: PARENT_TASK, project_dir: project, mode: 'async_poll' };
    const { session_id } = (await call('start_agent_session', start)).data;
    await call('wait_for_agent_sessions', { session_ids: [session_id], timeout_seconds: 240 });

    expect(await call('get_agent_session_result', { session_id })).toMatchObject({
      status: 'ok',
      data: { result_text: 'We sail to Stanley, and the word was halyard.' },
    });
    const all = (await call('list_agent_sessions')).data.sessions;
    const child = all.find((session) => session.parent_session_id === session_id);
    expect(all).toHaveLength(2);
    expect(child).toMatchObject({ status: 'finished', input_tokens: 200, output_tokens: 20 });

    // The parent's second process showed its model the whole first turn, and the callback once.
    const resumed = model.requests.filter(({ last }) => last.text.includes('<agent-callback'));
    expect(resumed).toHaveLength(1);
    expect(resumed[0].messages.slice(-5)).toMatchObject([
      { kind: 'user', text: expect.stringContaining(PARENT_TASK) },
      { kind: 'call', tool: 'mcp_orchestrator_start_agent_session' },
      { kind: 'result', text: expect.stringContaining(child.session_id) },
      { kind: 'model', text: 'I have asked a helper.' },
      {
        kind: 'user',
        text: expect.stringContaining(`<agent-callback session="${child.session_id}" status="completed">`),
      },
    ]);
    expect(JSON.stringify(model.requests)).not.toContain('qdr_');
  },
);
