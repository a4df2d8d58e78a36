import fs from 'node:fs';
import path from 'node:path';
import { temporaryFolder } from '@quarterdeck/testing';
import { LAST_WORDS, type Script } from '../agents/script.js';
import { type Benchmark, type Defer, type Figure, medians, peakMemoryMb, withCleanUp } from '../harness.js';
import { send } from '../orchestrator/client.js';
import { startServers } from '../orchestrator/servers.js';

export const method = `
A scripted ACP agent writes as fast as the built runner reads: 200 MB as one message, or as 10,000 messages
between tool calls. A turn counts only if its result and transcript are whole. The time to the result is a
median of 5, against its limit.`;

type Work = Omit<Script, 'endFile'>;

const AGENT = path.join(import.meta.dirname, '../agents/agent.process.mjs');
const MB = 1_000_000;
const MESSAGE_BYTES = 20_000;
const BURST: Work = { steps: 3000, bytes: 0, callsTool: true };

/** The runner is new each time, so that its peak is that of one piece of work alone. */
const startWithAgent = (defer: Defer): ReturnType<typeof startServers> =>
  startServers(defer, { AGENT_COMMAND: `"${process.execPath}" "${AGENT}"` });

/** Runs one turn, and gives the time from its end until a waiting client has the result. */
async function runTurn(url: string, work: Work): Promise<number> {
  const endFile = path.join(temporaryFolder(), 'end');
  const start = { type: 'start_session', parameters: { prompt: JSON.stringify({ ...work, endFile }) } };
  let run = JSON.parse(await send('POST', `${url}/runs`, start));
  while (!run.completed_at) run = JSON.parse(await send('GET', `${url}/runs/${run.run_id}?wait=30`));
  const arrival = process.hrtime.bigint();
  if (run.status !== 'completed' || !run.result.result_text.endsWith(LAST_WORDS))
    throw new Error(`The run is ${run.status}, without the agent's last words. ${run.error ?? ''}`);
  if (work.callsTool) await checkTranscript(url, run.session_id, work);
  return Number(arrival - BigInt(fs.readFileSync(endFile, 'utf8'))) / 1e6;
}

/** Speed and memory count only if no event was dropped for them. */
async function checkTranscript(url: string, sessionId: string, { steps, bytes }: Work): Promise<void> {
  const counts = { pre_tool: 0, post_tool: 0, assistant: 0 };
  for (let offset: number | null = 0; typeof offset === 'number';) {
    const page = JSON.parse(
      await send('GET', `${url}/sessions/${sessionId}/events?limit=500&offset=${offset}`),
    );
    for (const { role, event_type } of page.events) {
      const kind = role ?? event_type;
      if (kind in counts) counts[kind as keyof typeof counts]++;
    }
    offset = page.next_offset;
  }
  const expected = { pre_tool: steps, post_tool: steps, assistant: bytes > 0 ? steps + 1 : 1 };
  const [stored, sent] = [JSON.stringify(counts), JSON.stringify(expected)];
  if (stored !== sent) throw new Error(`The transcript holds ${stored}, not ${sent}.`);
}

const peakFor = (work: Work): Promise<number> =>
  withCleanUp(async (defer) => {
    const { url, runnerPid } = await startWithAgent(defer);
    await runTurn(url, work);
    return peakMemoryMb(runnerPid);
  });

async function memory(shape: string, saying: (bytes: number) => Work): Promise<Figure> {
  const [baseline, value] = [await peakFor(saying(2 * MB)), await peakFor(saying(200 * MB))];
  return { name: `Peak memory for 200 MB ${shape}, against 2 MB`, unit: 'MB', value, baseline, target: 1.5 };
}

async function resultAfterBurst(defer: Defer): Promise<Figure> {
  const { url } = await startWithAgent(defer);
  const { value } = await medians({ value: () => runTurn(url, BURST) }, { warmUp: 0, samples: 5 });
  return {
    name: "From the turn's end to its result, after 3,000 tool calls",
    unit: 'ms',
    value,
    baseline: 1000,
    target: 1,
  };
}

const benchmark: Benchmark = async () => [
  await memory('in one message', (bytes) => ({ steps: 1, bytes, callsTool: false })),
  await memory('between tool calls', (bytes) => ({
    steps: bytes / MESSAGE_BYTES,
    bytes: MESSAGE_BYTES,
    callsTool: true,
  })),
  await withCleanUp(resultAfterBurst),
];

export default benchmark;
