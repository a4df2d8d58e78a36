import { on } from 'node:events';
import { sleep } from '@quarterdeck/base';
import { startBin, startScriptedModel } from '@quarterdeck/testing';
import WebSocket from 'ws';
import type { Benchmark, Figure } from '../harness.js';

export const method = `
The bytes that a client receives for each character of a 40,000-character answer, against a 5,000-character
one. Bytes that grew with the square of the length would give a ratio of 8.`;

const TOKEN = 'token-of-the-benchmark';
const PIECE = 'word ';
const [SHORT, LONG] = [5000, 40_000];
/** The model pauses for a millisecond after this many pieces, so that they do not all arrive in one read. */
const PIECES_PER_MS = 4;

const post = (url: string, body: object): Promise<Response> =>
  fetch(url, { method: 'POST', headers: { authorization: `Bearer ${TOKEN}` }, body: JSON.stringify(body) });

async function bytesOfStream(url: string, length: number, accumulated: boolean): Promise<number> {
  const text = await (await post(`${url}/chat/stream`, { message: String(length), accumulated })).text();
  if (!text.includes(`"final_output":"${PIECE.repeat(length / PIECE.length)}"`))
    throw new Error('The answer is not whole.');
  return Buffer.byteLength(text);
}

async function bytesOfFollower(url: string, length: number): Promise<number> {
  const { thread_id } = (await (await post(`${url}/chat/turns`, { message: String(length) })).json()) as {
    thread_id: string;
  };
  const socket = new WebSocket(`${url.replace('http', 'ws')}/ws/threads/${thread_id}`, ['bearer', TOKEN]);
  let bytes = 0;
  for await (const [frame] of on(socket, 'message') as AsyncIterable<[Buffer]>) {
    bytes += frame.length;
    if (!(JSON.parse(String(frame)) as { data: { turn?: string } }).data.turn) break;
  }
  socket.close();
  if (bytes < length) throw new Error('The answer is not whole.');
  return bytes;
}

const benchmark: Benchmark = async (defer) => {
  const model = await startScriptedModel(({ last }) => {
    const pieces = Array.from({ length: Number(last.content) / PIECE.length }, (_, index) =>
      index % PIECES_PER_MS ? PIECE : [sleep(index / PIECES_PER_MS), PIECE],
    );
    return { pieces: [...pieces.flat(), { finish_reason: 'stop' }] };
  });
  defer(model.close);
  const assistant = startBin('quarterdeck-assistant', ['--port', '0'], {
    ...model.env,
    MCP_AUTH_TOKEN: TOKEN,
  });
  defer(() => assistant.stop());
  const url = String((await assistant.logLine('listening')).url);
  await bytesOfStream(url, SHORT, true);
  const ways: Record<string, (length: number) => Promise<number>> = {
    '/chat/stream': (length) => bytesOfStream(url, length, true),
    '/chat/stream without accumulated': (length) => bytesOfStream(url, length, false),
    "the page's socket": (length) => bytesOfFollower(url, length),
  };
  const results: Figure[] = [];
  for (const [way, bytesOf] of Object.entries(ways))
    results.push({
      name: `Bytes a character of a 40 KB answer, against a 5 KB one: ${way}`,
      unit: 'bytes',
      value: (await bytesOf(LONG)) / LONG,
      baseline: (await bytesOf(SHORT)) / SHORT,
      target: 1.5,
    });
  return results;
};
export default benchmark;
