import { once } from 'node:events';
import { createServer } from 'node:http';
import { AppError, createContext, Settings } from '@quarterdeck/base';
import { cleanEnvironment, freePort, serveHandlers, startCollector } from '@quarterdeck/testing';
import { expect, it, onTestFinished } from 'vitest';
import { exportPlanFrom, readTraceparent, Tracer } from './index.js';

const PARENT = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
const start = (name, parent?) => ({ name, kind: 'internal', parent, attributes: { count: 1 } }) as const;
const settingsOf = (env) => new Settings({ program: 'x', env: cleanEnvironment(env) });

function open(env) {
  const logs = [];
  const tracer = new Tracer(createContext(settingsOf(env), { write: (line) => logs.push(line) }), 'sample');
  return { tracer, logs };
}

async function collecting(env = {}) {
  const collector = await startCollector();
  onTestFinished(collector.close);
  return { ...collector, ...open({ ...collector.env, ...env }) };
}

it('hands a parent on unchanged while it is off', async () => {
  const { tracer } = open({});
  expect(await tracer.trace(start('a', PARENT), async (each) => each)).toBe(PARENT);
  expect(await tracer.trace(start('a', 'rubbish'), async (each) => each)).toBeUndefined();
});

it.each([`00-${'0'.repeat(32)}-${'b'.repeat(16)}-01`, `${PARENT}\n`, PARENT.toUpperCase(), 7, null])(
  'takes %j for no parent',
  (value) => expect(readTraceparent(value)).toBeUndefined(),
);

it('nests spans, and records a failure by its code alone', async () => {
  const { tracer, spans, requests } = await collecting({
    OTEL_EXPORTER_OTLP_HEADERS: 'api-key=a%20b,team=all',
    OTEL_EXPORTER_OTLP_TRACES_HEADERS: 'team=traces',
    OTEL_RESOURCE_ATTRIBUTES: 'site=north',
  });
  const failure = new AppError('conflict', 'private words', { hint: 'private words' });
  const fail = (parent) => tracer.trace(start('inner', parent), () => Promise.reject(failure));
  await expect(tracer.trace(start('outer', PARENT), fail)).rejects.toBe(failure);
  await tracer.trace(
    start('alone', 'rubbish'),
    async () => 'bad',
    (result) => result,
  );
  await expect.poll(() => spans).toHaveLength(3);
  const [inner, outer, alone] = spans;
  expect(outer).toMatchObject({ traceId: 'a'.repeat(32), parentSpanId: 'b'.repeat(16) });
  expect(inner).toMatchObject({
    traceId: outer.traceId,
    parentSpanId: outer.spanId,
    attributes: { count: 1, 'error.type': 'conflict' },
    resource: { 'service.name': 'sample', site: 'north' },
  });
  expect([alone.parentSpanId, alone.attributes['error.type']]).toEqual([undefined, 'bad']);
  expect(Object.fromEntries(requests[0].headers)).toMatchObject({ 'api-key': 'a b', team: 'traces' });
  expect(requests.map(({ body }) => body).join()).not.toContain('private');
});

it('sends protobuf by default, and its last spans when it closes', async () => {
  const { tracer, requests } = await collecting({
    OTEL_EXPORTER_OTLP_PROTOCOL: '',
    OTEL_BSP_SCHEDULE_DELAY: '600000',
    OTEL_SERVICE_NAME: 'renamed',
  });
  await tracer.trace(start('last', PARENT), async () => undefined);
  await tracer.close();
  await expect.poll(() => requests).toHaveLength(1);
  expect(requests[0].headers.get('content-type')).toBe('application/x-protobuf');
  for (const part of ['last', 'renamed', Buffer.alloc(16, 0xaa)])
    expect(requests[0].body.includes(part)).toBe(true);
});

it.each([
  ['always_off', PARENT, '00'],
  ['parentbased_always_off', PARENT, '01'],
  ['parentbased_always_off', undefined, '00'],
  ['parentbased_always_on', PARENT.replace(/01$/, '00'), '00'],
  ['traceidratio', PARENT, '00'],
  ['always_on', PARENT.replace(/01$/, '00'), '01'],
])('with the sampler %s and the parent %s, the flags are %s', async (sampler, parent, flags) => {
  const { tracer } = await collecting({ OTEL_TRACES_SAMPLER: sampler, OTEL_TRACES_SAMPLER_ARG: '0' });
  expect((await tracer.trace(start('a', parent), async (each) => each)).slice(-2)).toBe(flags);
  await tracer.close();
});

it('works and closes while the collector never answers', async () => {
  const silent = createServer(() => undefined).listen(0, '127.0.0.1');
  await once(silent, 'listening');
  onTestFinished(() => void silent.close().closeAllConnections());
  const { tracer, logs } = open({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${silent.address().port}`,
    OTEL_BSP_SCHEDULE_DELAY: '0',
  });
  await Promise.all([tracer.trace(start('a'), async () => 1), once(silent, 'request')]);
  expect(await tracer.trace(start('b'), async () => 2)).toBe(2);
  await tracer.close();
  // The export has yet to time out, so neither the work nor the close waited for it.
  expect(logs).toEqual([]);
});

it('says once that spans are dropped', async () => {
  const { url, requests } = await refusing();
  const { tracer, logs } = open({ OTEL_EXPORTER_OTLP_ENDPOINT: url, OTEL_BSP_SCHEDULE_DELAY: '0' });
  for (const count of [1, 2, 3]) {
    await tracer.trace(start('a'), async () => undefined);
    await expect.poll(() => requests).toHaveLength(count);
  }
  await expect.poll(() => logs).toEqual([expect.stringContaining('spans were dropped')]);
});

async function refusing() {
  const server = await serveHandlers();
  onTestFinished(server.close);
  return server;
}

it('goes on without tracing where a variable is meant for another program', async () => {
  const { tracer, logs } = open({
    OTEL_EXPORTER_OTLP_ENDPOINT: `http://127.0.0.1:${await freePort()}`,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'grpc',
  });
  expect(await tracer.trace(start('a'), async (each) => each)).toBeUndefined();
  await expect.poll(() => logs.join()).toContain('must be one of http/protobuf, http/json');
});

it.each([
  [{}, undefined],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://c.test/otlp/' }, 'http://c.test/otlp/v1/traces'],
  [{ OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: 'http://c.test/in' }, 'http://c.test/in'],
  [{ OTEL_TRACES_EXPORTER: 'otlp' }, 'http://localhost:4318/v1/traces'],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://c.test', OTEL_TRACES_EXPORTER: 'none' }, undefined],
  [{ OTEL_EXPORTER_OTLP_ENDPOINT: 'http://c.test', OTEL_SDK_DISABLED: 'TRUE' }, undefined],
])('reads %j as %s', (env, url) => expect(exportPlanFrom(settingsOf(env))?.url.href).toBe(url));
