import { AdditionalDemands } from '@quarterdeck/coordinator-client';
import { isRecord, parseJson, ToolError } from '@quarterdeck/mcp-core';

/** Who is calling. It is read from each call's own request and never stored, so calls cannot mix. */
export interface Caller {
  sessionId: string | undefined;
  tags: string[];
  /** Throws on a demand of the wrong type, which matters only to a call that places work. */
  demands(): AdditionalDemands | undefined;
}

export function callerOf({ header }: { header: (name: string) => string | undefined }): Caller {
  return {
    sessionId: header('x-agent-session-id')?.trim() || undefined,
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
  throw new ToolError(
    'invalid_input',
    `"${parsed.error.issues[0]?.path.join('.')}" in the X-Additional-Demands header has the wrong type.`,
    {
      hint: 'Send hostname, project_dir and executor_profile as strings, and tags as a list of strings.',
    },
  );
}
