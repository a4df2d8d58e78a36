import { ANONYMOUS } from '@quarterdeck/auth';
import { AppError, isRecord, parseJson, splitAtCommas } from '@quarterdeck/base';
import { AdditionalDemands, RUN_TOKEN_PREFIX } from '@quarterdeck/coordinator-protocol';
import { bearerToken } from '@quarterdeck/http';
import type { ToolContext } from '@quarterdeck/mcp-core';

/** Who is calling, as the headers and the token say. It is read from each call's own request and never stored, so calls cannot mix. */
export interface Caller {
  sessionId: string | undefined;
  tags: string[];
  /** Throws on a demand of the wrong type, which matters only to a call that places work. */
  demands(): AdditionalDemands | undefined;
}

export type CallerRequest = Pick<ToolContext<unknown>, 'principal' | 'header'>;

/**
 * The token with which an agent acts on the coordinator. A server started with --no-auth knows no callers,
 * so it passes a run's token on for the coordinator to judge, rather than let that agent act as everyone.
 */
export function runTokenOf({ principal, header }: CallerRequest): string | undefined {
  if (principal !== ANONYMOUS) return principal.run?.token;
  const unchecked = bearerToken(header('authorization'));
  return unchecked?.startsWith(RUN_TOKEN_PREFIX) ? unchecked : undefined;
}

export function callerOf({ principal, header }: CallerRequest): Caller {
  if (!principal.run && runTokenOf({ principal, header })) {
    throw new AppError('authentication', 'The run token belongs to no run that is active here.', {
      hint: "A run's token works only while that run is active, and only at its own runner's facade.",
    });
  }
  const sessionId = principal.run?.sessionId ?? header('x-agent-session-id')?.trim();
  return {
    sessionId: sessionId || undefined,
    tags: splitAtCommas(header('x-agent-tags') ?? ''),
    demands: () => parseDemands(header('x-additional-demands')),
  };
}

/**
 * The session of an agent that only names itself in a header. The coordinator judges an agent by its run's
 * token and would take this one for a person, so the facade must judge it, without knowing its rights.
 */
export const namedCallerOf = (request: CallerRequest): string | undefined => {
  const { sessionId } = callerOf(request);
  return runTokenOf(request) ? undefined : sessionId;
};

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
