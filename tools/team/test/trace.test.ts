import { once } from 'node:events';
import net from 'node:net';
import {
  runBin,
  scriptedAgentCommand,
  startBin,
  startCollector,
  startScriptedModel,
  temporaryFolder,
} from '@quarterdeck/testing';
import { expect, onTestFinished, test } from 'vitest';
import { chatEvents, send } from './requests.js';

const TOKEN = 'token-of-the-tests';
const CHILD = { prompt: 'say private words of the child', mode: 'async_callback' };
const LEAD = {
  agent_name: 'general',
  prompt: `call orchestrator start_agent_session ${JSON.stringify(CHILD)}`,
};

/** One chat turn on the built assistant, whose model starts an agent that starts another. */
async function delegate(tracing) {
  const model = await startScriptedModel(({ last }) =>
    last.role === 'tool' ? last.content : { calls: [['start_agent_session', LEAD]] },
  );
  onTestFinished(model.close);
  const env = {
    ...model.env,
    ...tracing,
    OTEL_EXPORTER_OTLP_HEADERS: 'x-key=key-of-the-collector',
    QUARTERDECK_HOME: temporaryFolder(),
    MCP_AUTH_TOKEN: TOKEN,
    MCP_SERVER_TIMEOUT: '30',
    AGENT_COMMAND: scriptedAgentCommand().join(' '),
    APP_PORT: '0',
  };
  const assistant = startBin('quarterdeck-assistant', [], env);
  onTestFinished(async () => {
    await assistant.stop();
    await runBin('orchestrator-mcp', ['local', 'stop', '--force'], env);
  });
  const { url } = await assistant.logLine('listening');
  let done;
  for await (const data of chatEvents(url, TOKEN, 'A private message')) {
    if (data.approval_id)
      await send(url, `POST /chat/approvals/${data.approval_id}`, TOKEN, { approved: true });
    done = data;
  }
  return { assistant, done };
}

test('one trace follows a chat turn through a tool call and a run to its child and callback', async () => {
  const collector = await startCollector();
  onTestFinished(collector.close);
  const { done } = await delegate(collector.env);
  expect(done).toMatchObject({ success: true, final_output: expect.stringContaining('words of the child') });

  const { spans, requests } = collector;
  const below = (parent) =>
    spans
      .filter(({ parentSpanId }) => parentSpanId === parent)
      .map((span) => [`${span.resource['service.name']}: ${span.name}`, ...below(span.spanId)])
      .sort((a, b) => b.length - a.length);
  await expect
    .poll(() => below(undefined))
    .toEqual([
      [
        'quarterdeck-assistant: invoke_agent assistant',
        [
          'orchestrator-mcp: tools/call start_agent_session',
          [
            'orchestrator-runner: invoke_agent general',
            ['orchestrator-runner: tools/call start_agent_session', ['orchestrator-runner: invoke_agent']],
          ],
          ['orchestrator-runner: invoke_agent general'],
        ],
      ],
    ]);
  expect(new Set(spans.map(({ traceId }) => traceId)).size).toBe(1);
  expect(requests.map(({ body }) => body).join()).not.toMatch(/private|token-of|key-of|qdr_/);
  expect(new Set(requests.map(({ headers }) => headers.get('x-key')))).toEqual(
    new Set(['key-of-the-collector']),
  );
});

test('a collector that never answers holds up neither a turn nor the end of the program', async () => {
  const sockets = [];
  const silent = net
    .createServer((socket) => sockets.push(socket.on('error', () => {})))
    .listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => (sockets.forEach((socket) => socket.destroy()), void silent.close()));
  const { assistant, done } = await delegate({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${silent.address().port}`,
    OTEL_BSP_SCHEDULE_DELAY: '0',
    // An export that held anything up would then outlast the test.
    OTEL_EXPORTER_OTLP_TIMEOUT: '600000',
  });
  expect(done.success).toBe(true);
  await expect.poll(() => sockets.length).toBeGreaterThan(0);
  expect(await assistant.stop()).toBe(0);
});
