import { expect, onTestFinished, test } from 'vitest';
import { startCollector } from './collector.js';

test("the collector reads spans in OTLP's JSON, and keeps other requests as they came", async () => {
  const collector = await startCollector();
  onTestFinished(collector.close);
  const post = (type, body) =>
    fetch(`${collector.env.OTEL_EXPORTER_OTLP_ENDPOINT}/v1/traces`, {
      method: 'POST',
      headers: { 'content-type': type },
      body,
    });
  const attributes = [{ key: 'a', value: { stringValue: 'b' } }];
  const resourceSpans = [
    { resource: { attributes }, scopeSpans: [{ spans: [{ name: 'work', attributes }] }] },
  ];
  await post('application/json', JSON.stringify({ resourceSpans }));
  await post('application/x-protobuf', 'bytes');
  expect(collector.spans).toEqual([{ name: 'work', attributes: { a: 'b' }, resource: { a: 'b' } }]);
  expect(collector.requests[1].body.toString()).toBe('bytes');
});
