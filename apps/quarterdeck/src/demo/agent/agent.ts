import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk/unstable';
import { packageInfo, untilAborted } from '@quarterdeck/base';
import type { Terminal } from '@quarterdeck/terminal';
import { commentsIn, noteComments } from './review.js';
import { SCRIPTS } from './scripts.js';
import { Turn } from './turn.js';

const AGENT_NAME = 'scripted-agent';

async function answerTo(prompt: string, turn: Turn, isResumed: boolean): Promise<string> {
  if (!turn.has('README.md', "Quarterdeck's demo"))
    return "I have scripts only for the demo's sample repository, so I changed nothing here.";
  const comments = isResumed ? commentsIn(prompt).filter(({ file }) => turn.has(file)) : [];
  if (comments.length > 0) return noteComments(turn, comments);
  const script = SCRIPTS.find(({ cue }) => cue.test(prompt));
  if (!script) {
    const tasks = SCRIPTS.map(({ task }) => `- ${task}`).join('\n');
    return `I have no script for this, so I changed nothing. I have scripts for:\n\n${tasks}\n- Comments on lines of my diff`;
  }
  if (!turn.has(...script.needs))
    return `My script "${script.task}" has been applied here already, so I changed nothing.`;
  await turn.say(`I am the demo's scripted agent, with no model. My script for this is "${script.task}".`);
  return script.play(turn);
}

/** The demo's agent. It speaks the Agent Client Protocol on stdio, as real agents do, until its input ends. */
export async function serveScriptedAgent(
  { stdin, stdout, env }: Terminal,
  signal: AbortSignal,
): Promise<void> {
  // The runner starts a process for each turn, so there is one conversation.
  let session = { cwd: '', isResumed: false };
  let takesQuestions = false;
  let cancel = new AbortController();
  const decoder = new TextDecoder();
  const output = new WritableStream<Uint8Array>({
    write: (bytes) => void stdout.write(decoder.decode(bytes, { stream: true })),
  });
  const connection = acp
    .agent({ name: AGENT_NAME })
    .onRequest('initialize', ({ params }) => {
      takesQuestions = Boolean(params.clientCapabilities?.elicitation?.form);
      return {
        protocolVersion: acp.PROTOCOL_VERSION,
        agentInfo: { name: AGENT_NAME, version: packageInfo().version },
        agentCapabilities: { mcpCapabilities: { http: true }, sessionCapabilities: { resume: {} } },
      };
    })
    .onRequest('session/new', ({ params }) => {
      session = { cwd: params.cwd, isResumed: false };
      return { sessionId: randomUUID() };
    })
    .onRequest('session/resume', ({ params }) => {
      session = { cwd: params.cwd, isResumed: true };
      return {};
    })
    .onNotification('session/cancel', () => cancel.abort())
    .onRequest('session/prompt', async ({ params: { sessionId, prompt }, client }) => {
      cancel = new AbortController();
      const turn = new Turn({
        client,
        sessionId,
        cwd: session.cwd,
        env,
        takesQuestions,
        signal: cancel.signal,
      });
      const text = prompt.map((block) => (block.type === 'text' ? block.text : '')).join('');
      try {
        await turn.say(`Scripted agent: ${await answerTo(text, turn, session.isResumed)}`);
        return { stopReason: 'end_turn' };
      } catch (error) {
        if (cancel.signal.aborted) return { stopReason: 'cancelled' };
        throw error;
      }
    })
    .connect(acp.ndJsonStream(output, Readable.toWeb(stdin) as ReadableStream<Uint8Array>));
  await Promise.race([untilAborted(connection.signal), untilAborted(signal)]);
  cancel.abort();
}
