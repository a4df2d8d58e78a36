import { AppError, isRecord, parseJson } from '@quarterdeck/base';
import { AdditionalDemands, RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';

/** Who is calling. It is read from each call's own request and never stored, so calls cannot mix. */
export interface Caller {
  sessionId: string | undefined;
  tags: string[];
  /** Throws on a demand of the wrong type, which matters only to a call that places work. */
  demands(): AdditionalDemands | undefined;
}

interface CallerRequest {
  header: (name: string) => string | undefined;
  services: { sessionOfToken?: (token: string) => string | undefined };
}

/** At a runner's facade every token is a run's, also one that the runner made for an upstream coordinator's run. */
export function runTokenOf({ header, services }: CallerRequest): string | undefined {
  const token = /^bearer +(\S+)/i.exec(header('authorization') ?? '')?.[1];
  return services.sessionOfToken || token?.startsWith(RUN_TOKEN_PREFIX) ? token : undefined;
}

export function callerOf({ header, services }: CallerRequest): Caller {
  const token = runTokenOf({ header, services });
  const sessionId = token ? services.sessionOfToken?.(token) : header('x-agent-session-id')?.trim();
  if (token && !sessionId) {
    throw new AppError('authentication', 'The run token belongs to no run that is active here.', {
      hint: "A run's token works only while that run is active, and only at its own runner's facade.",
    });
  }
  return {
    sessionId: sessionId || undefined,
    tags: (header('x-agent-tags') ?? '')
      .split(',')
      .map((tag) => tag.trim())
      .filter(Boolean),
    demands: () => parseDemands(header('x-additional-demands')),
  };
}

function parseDemands(text = ''): AdditionalDemands | undefined {
  const value = parseJson(text);
  // An unfilled placeholder arrives as text that is not JSON, and means no demands.
  if (!isRecord(value)) return undefined;
  const parsed = AdditionalDemands.safeParse(value);
  if (parsed.success) return parsed.data;
  throw new AppError(
    'invalid_input',
    `"${parsed.error.issues[0]?.path.join('.')}" in the X-Additional-Demands header has the wrong type.`,
    {
      hint: 'Send hostname, project_dir and executor_profile as strings, and tags as a list of strings.',
    },
  );
}
