import { randomUUID } from 'node:crypto';
import { type Environment, parseJson, sleep } from '@quarterdeck/base';
import { listen } from '@quarterdeck/http/server';
import * as z from 'zod';
import { type Reply, replyTo } from './replies.js';

/** Slow enough to see that an answer streams. */
const WORD_MS = 8;

const CompletionRequest = z.object({
  messages: z.array(z.object({ role: z.string(), content: z.unknown().optional() })),
  tools: z.array(z.object({ function: z.object({ name: z.string() }) })).default([]),
});

const Parts = z.array(z.object({ text: z.string().default('') }));

const textOf = (content: unknown): string =>
  typeof content === 'string'
    ? content
    : (Parts.safeParse(content).data ?? []).map(({ text }) => text).join('');

async function* eventsOf(reply: Reply): AsyncGenerator<Uint8Array> {
  const event = (delta: object, finish_reason: string | null = null): Uint8Array =>
    Buffer.from(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);
  if (typeof reply === 'string') {
    for (const content of reply.match(/\s*(?:\S+\s*){1,3}/g) ?? []) {
      yield event({ content });
      await sleep(WORD_MS);
    }
    yield event({}, 'stop');
  } else {
    const tool_calls = reply.map(([name, args], index) => ({
      index,
      id: `call_${randomUUID()}`,
      type: 'function',
      function: { name, arguments: JSON.stringify(args) },
    }));
    yield event({ tool_calls }, 'tool_calls');
  }
  yield Buffer.from('data: [DONE]\n\n');
}

async function complete(request: Request): Promise<Response> {
  const body = CompletionRequest.safeParse(parseJson(await request.text())).data;
  if (!body) {
    const message = "This is the demo's scripted model. It takes a chat completion request.";
    return Response.json({ error: { message } }, { status: 400 });
  }
  const messages = body.messages.map(({ role, content }) => ({ role, text: textOf(content) }));
  const reply = replyTo(
    messages,
    body.tools.map((tool) => tool.function.name),
  );
  return new Response(eventsOf(reply), { headers: { 'content-type': 'text/event-stream' } });
}

/** Serves the demo's model on loopback, in the OpenAI-compatible form that the assistant speaks. */
export async function startScriptedModel(): Promise<{ env: Environment; close(): Promise<void> }> {
  const listener = await listen(complete, { host: '127.0.0.1', port: 0 });
  return {
    env: {
      GEMINI_BASE_URL: listener.origin,
      GEMINI_API_KEY: 'the-scripted-model-needs-no-key',
      GEMINI_MODEL: 'scripted-demo-model',
    },
    close: () => listener.close(),
  };
}
