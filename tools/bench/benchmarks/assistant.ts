import { startBin, startScriptedModel } from '@quarterdeck/testing';
import { type Benchmark, medians } from '../harness.js';

export const method = `
The time from sending a message to its first token, less that of asking the scripted model directly, against
its limit. It includes one durable write to SQLite. Medians of 200.`;

const TOKEN = 'token-of-the-benchmark';
const ALLOWED_MS = 20;

/** Until `marker` arrives. The rest is read untimed, so that no turn overlaps the next. */
async function timeToFirst(marker: string, url: string, body: object): Promise<number> {
  const start = performance.now();
  const response = await fetch(url, {
    method: 'POST',
    headers: { authorization: `Bearer ${TOKEN}` },
    body: JSON.stringify(body),
  });
  let ms: number | undefined;
  for await (const text of response.body!.pipeThrough(new TextDecoderStream()))
    if (text.includes(marker)) ms ??= performance.now() - start;
  if (ms === undefined) throw new Error(`${url} sent no token.`);
  return ms;
}

const benchmark: Benchmark = async (defer) => {
  const model = await startScriptedModel(() => 'Hello there.');
  defer(model.close);
  const direct = (): Promise<number> =>
    timeToFirst('Hello', `${model.url}chat/completions`, { messages: [{ role: 'user', content: 'Hi' }] });
  const through = async (env: Record<string, string>): Promise<() => Promise<number>> => {
    const assistant = startBin('quarterdeck-assistant', ['--port', '0'], {
      ...model.env,
      MCP_AUTH_TOKEN: TOKEN,
      ...env,
    });
    defer(() => assistant.stop());
    const url = String((await assistant.logLine('listening')).url);
    return () => timeToFirst('response_delta', `${url}/chat/stream`, { message: 'Hi' });
  };
  // Their tools are listed to the model, and none is called.
  const allServers = {
    CODER_URL: 'https://coder.invalid',
    SUPERVISORD_URL: 'http://supervisord.invalid',
    AGENT_COMMAND: 'true',
  };
  const ms = await medians(
    { direct, todos: await through({}), all: await through(allServers) },
    { warmUp: 50, samples: 200 },
  );
  return [
    {
      name: 'Delay added before the first token, with todo-mcp',
      unit: 'ms',
      value: ms.todos - ms.direct,
      baseline: ALLOWED_MS,
      target: 1,
    },
    {
      name: 'The same with all four servers',
      unit: 'ms',
      value: ms.all - ms.direct,
      baseline: ALLOWED_MS,
      target: 1,
    },
  ];
};
export default benchmark;
