import { http, HttpResponse } from 'msw';
import { serveHandlers } from './loopback.js';

interface KeyValue {
  key: string;
  value: Record<string, unknown>;
}

interface ExportRequest {
  resourceSpans: {
    resource: { attributes: KeyValue[] };
    scopeSpans: { spans: (Omit<CollectedSpan, 'resource' | 'attributes'> & { attributes: KeyValue[] })[] }[];
  }[];
}

interface CollectedSpan {
  name: string;
  traceId: string;
  spanId: string;
  parentSpanId?: string;
  attributes: Record<string, unknown>;
  resource: Record<string, unknown>;
}

export interface TestCollector {
  /** The variables that make a program send its spans here, as JSON. */
  env: Record<string, string>;
  /** Those that came as JSON. */
  spans: CollectedSpan[];
  requests: { headers: Headers; body: Buffer }[];
  close(): Promise<void>;
}

const toRecord = (pairs: KeyValue[]): Record<string, unknown> =>
  Object.fromEntries(pairs.map(({ key, value }) => [key, Object.values(value)[0]]));

/** A stand-in for an OpenTelemetry collector, which follows the OTLP/HTTP specification. */
export async function startCollector(): Promise<TestCollector> {
  const spans: CollectedSpan[] = [];
  const requests: TestCollector['requests'] = [];
  const server = await serveHandlers(
    http.post('*/v1/traces', async ({ request }) => {
      const body = Buffer.from(await request.arrayBuffer());
      requests.push({ headers: request.headers, body });
      if (request.headers.get('content-type') !== 'application/json') return new HttpResponse(null);
      for (const { resource, scopeSpans } of (JSON.parse(body.toString()) as ExportRequest).resourceSpans)
        for (const span of scopeSpans.flatMap((scope) => scope.spans))
          spans.push({
            ...span,
            attributes: toRecord(span.attributes),
            resource: toRecord(resource.attributes),
          });
      return HttpResponse.json({});
    }),
  );
  const env = {
    OTEL_EXPORTER_OTLP_ENDPOINT: server.url,
    OTEL_EXPORTER_OTLP_PROTOCOL: 'http/json',
    OTEL_BSP_SCHEDULE_DELAY: '20',
  };
  return { env, spans, requests, close: () => server.close() };
}
