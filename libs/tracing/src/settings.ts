import { setting, type Settings } from '@quarterdeck/base';

const oneOf = <Value extends string>(name: string, values: readonly [Value, ...Value[]]) =>
  setting.custom(
    { name, description: `One of ${values.join(', ')}.`, default: values[0] },
    (text, { invalid }) => {
      const value = values.find((each) => each === text.toLowerCase());
      if (value) return value;
      throw invalid(`one of ${values.join(', ')}`);
    },
  );

/** Those that a user must know of, or that must be masked. */
export const TRACING_SETTINGS = {
  endpoint: setting.url({
    name: 'OTEL_EXPORTER_OTLP_ENDPOINT',
    description: "An OpenTelemetry collector's OTLP/HTTP address. It turns tracing on.",
  }),
  headers: setting.text({
    name: 'OTEL_EXPORTER_OTLP_HEADERS',
    secret: true,
    description: 'Headers for that collector, as `name=value,name=value`.',
  }),
  tracesHeaders: setting.text({
    name: 'OTEL_EXPORTER_OTLP_TRACES_HEADERS',
    secret: true,
    description: 'Further headers, for traces alone.',
  }),
};

// OpenTelemetry's other standard variables. Its SDK would read none of them from our .env file.
const TRACES_ENDPOINT = setting.url({
  name: 'OTEL_EXPORTER_OTLP_TRACES_ENDPOINT',
  description: 'The whole address for traces. It turns tracing on.',
});
const PROTOCOLS = ['http/protobuf', 'http/json'] as const;
const PROTOCOL = oneOf('OTEL_EXPORTER_OTLP_PROTOCOL', PROTOCOLS);
const TRACES_PROTOCOL = oneOf('OTEL_EXPORTER_OTLP_TRACES_PROTOCOL', PROTOCOLS);
const SAMPLER = oneOf('OTEL_TRACES_SAMPLER', [
  'parentbased_always_on',
  'parentbased_always_off',
  'parentbased_traceidratio',
  'always_on',
  'always_off',
  'traceidratio',
]);
const RATIO = setting.number(
  {
    name: 'OTEL_TRACES_SAMPLER_ARG',
    description: 'The share of traces that a ratio sampler records.',
    default: '1',
  },
  { min: 0, max: 1 },
);
const DELAY = setting.number(
  { name: 'OTEL_BSP_SCHEDULE_DELAY', description: 'Milliseconds between exports.', default: '1000' },
  { min: 0 },
);

const DISABLED = setting.text({ name: 'OTEL_SDK_DISABLED', description: '`true` turns tracing off.' });
const EXPORTER = setting.text({
  name: 'OTEL_TRACES_EXPORTER',
  description: '`otlp` turns tracing on, and anything else off.',
});
const SERVICE_NAME = setting.text({
  name: 'OTEL_SERVICE_NAME',
  description: 'In a shared .env it names every service alike.',
});
const ATTRIBUTES = setting.text({
  name: 'OTEL_RESOURCE_ATTRIBUTES',
  description: 'Attributes of the service, as `name=value,name=value`.',
});

export const FURTHER_SETTINGS = [
  TRACES_ENDPOINT,
  PROTOCOL,
  TRACES_PROTOCOL,
  SAMPLER,
  RATIO,
  DELAY,
  DISABLED,
  EXPORTER,
  SERVICE_NAME,
  ATTRIBUTES,
];

export interface ExportPlan {
  url: URL;
  protocol: (typeof PROTOCOLS)[number];
  /** As `name=value,name=value`, where a later name wins. */
  headers: string;
  resourceAttributes: string;
  serviceName: string | undefined;
  /** The share of traces that are recorded. */
  ratio: number;
  /** Whether a caller's choice to record a trace outranks that share. */
  followsParent: boolean;
  delayMs: number;
}

function tracesUrl(settings: Settings): URL | undefined {
  const exact = settings.get(TRACES_ENDPOINT);
  if (exact) return exact;
  const base = settings.get(TRACING_SETTINGS.endpoint);
  if (base) return new URL(`${base.pathname.replace(/\/$/, '')}/v1/traces`, base);
  return settings.get(EXPORTER) ? new URL('http://localhost:4318/v1/traces') : undefined;
}

/** Undefined where tracing is off. It throws for a variable that cannot be used. */
export function exportPlanFrom(settings: Settings): ExportPlan | undefined {
  if (settings.get(DISABLED)?.toLowerCase() === 'true') return undefined;
  if (!/\botlp\b/i.test(settings.get(EXPORTER) ?? 'otlp')) return undefined;
  const url = tracesUrl(settings);
  if (!url) return undefined;
  const sampler = settings.get(SAMPLER);
  return {
    url,
    protocol: settings.get(settings.text(TRACES_PROTOCOL.name) ? TRACES_PROTOCOL : PROTOCOL),
    headers: [settings.get(TRACING_SETTINGS.headers), settings.get(TRACING_SETTINGS.tracesHeaders)].join(),
    resourceAttributes: settings.get(ATTRIBUTES) ?? '',
    serviceName: settings.get(SERVICE_NAME),
    ratio: sampler.endsWith('ratio') ? settings.get(RATIO) : Number(sampler.endsWith('on')),
    followsParent: sampler.startsWith('parentbased'),
    delayMs: settings.get(DELAY),
  };
}
