// The only file that imports OpenTelemetry. It is loaded only when tracing is on.
import { ROOT_CONTEXT, SpanKind, SpanStatusCode, trace, type Tracer } from '@opentelemetry/api';
import { parseKeyPairsIntoRecord, parseTraceParent } from '@opentelemetry/core';
import { OTLPTraceExporter as JsonExporter } from '@opentelemetry/exporter-trace-otlp-http';
import { OTLPTraceExporter as ProtobufExporter } from '@opentelemetry/exporter-trace-otlp-proto';
import { resourceFromAttributes } from '@opentelemetry/resources';
import {
  BatchSpanProcessor,
  ParentBasedSampler,
  type SpanExporter,
  TraceIdRatioBasedSampler,
  TracerProvider,
} from '@opentelemetry/sdk-trace';
import { type Logger, packageInfo, systemCode } from '@quarterdeck/base';
import type { ExportPlan } from './settings.js';
import type { SpanStart } from './span.js';

const KINDS = {
  server: SpanKind.SERVER,
  client: SpanKind.CLIENT,
  consumer: SpanKind.CONSUMER,
  internal: SpanKind.INTERNAL,
};

/** The SDK drops spans in silence, so this logs the first failure of each outage. */
function exporterFor({ url, protocol, headers }: ExportPlan, logger: Logger): SpanExporter {
  const Exporter = protocol === 'http/json' ? JsonExporter : ProtobufExporter;
  const exporter = new Exporter({ url: url.href, headers: parseKeyPairsIntoRecord(headers) });
  let isFailing = false;
  return {
    export: (spans, done) =>
      exporter.export(spans, (result) => {
        const { error } = result;
        if (error && !isFailing)
          logger.warn('spans were dropped', {
            collector: url.origin,
            reason: systemCode(error) ?? error.message,
          });
        isFailing = error !== undefined;
        done(result);
      }),
    shutdown: () => exporter.shutdown(),
  };
}

/** Keeps ended spans in a bounded queue, and sends them in the background. */
export class Recorder {
  private readonly provider: TracerProvider;
  private readonly tracer: Tracer;

  constructor(plan: ExportPlan, service: string, logger: Logger) {
    const sampler = new TraceIdRatioBasedSampler(plan.ratio);
    const exporter = exporterFor(plan, logger);
    this.provider = new TracerProvider({
      sampler: plan.followsParent ? new ParentBasedSampler({ root: sampler }) : sampler,
      resource: resourceFromAttributes({
        'service.name': service,
        'service.version': packageInfo().version,
        ...parseKeyPairsIntoRecord(plan.resourceAttributes),
        ...(plan.serviceName && { 'service.name': plan.serviceName }),
      }),
      spanProcessors: [new BatchSpanProcessor({ exporter, scheduledDelayMillis: plan.delayMs })],
    });
    this.tracer = this.provider.getTracer('quarterdeck');
  }

  start({ name, kind, parent, attributes }: SpanStart & { parent?: string }): {
    traceparent: string;
    end: (errorType?: string) => void;
  } {
    const above = parent && parseTraceParent(parent);
    const context = above ? trace.setSpanContext(ROOT_CONTEXT, { ...above, isRemote: true }) : ROOT_CONTEXT;
    const span = this.tracer.startSpan(name, { kind: KINDS[kind], attributes }, context);
    const { traceId, spanId, traceFlags } = span.spanContext();
    return {
      traceparent: `00-${traceId}-${spanId}-0${traceFlags & 1}`,
      end(errorType) {
        if (errorType) span.setAttribute('error.type', errorType).setStatus({ code: SpanStatusCode.ERROR });
        span.end();
      },
    };
  }

  close(): Promise<void> {
    return this.provider.shutdown();
  }
}
