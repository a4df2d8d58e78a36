import { StreamableHTTPError } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import {
  type CallToolResult,
  ErrorCode,
  McpError,
  type ReadResourceResult,
} from '@modelcontextprotocol/sdk/types.js';
import {
  AppError,
  clip,
  isDeeperThan,
  isRecord,
  MAX_MESSAGE_DEPTH,
  MAX_VALUE_DEPTH,
  nestedTooDeeply,
  parseJson,
} from '@quarterdeck/base';
import { MAX_REQUEST_BYTES, tooLarge } from '@quarterdeck/http';
import { type Envelope, ErrorSchema, failed, type Reply } from '@quarterdeck/mcp-core';

/** The message that carries a call's arguments needs this much besides. */
const ENVELOPE_BYTES = 1024;

export const failedReply = (error: AppError): Reply => ({
  envelope: { ...failed<Record<string, unknown>>(error), success: false },
  text: `Error (${error.code}): ${error.message}\nNext: ${error.hint}`,
});

export const notReading = (tool: string): AppError =>
  new AppError('invalid_input', `${clip(tool, 100)} is not a tool that only reads.`, {
    hint: 'Check its name. A change goes to /api/tools.',
  });

/** Arguments that no server would take are refused here, where they cannot look like a broken connection. */
export function problemWith(args: Record<string, unknown>): AppError | undefined {
  if (isDeeperThan(MAX_VALUE_DEPTH, args)) return nestedTooDeeply('An argument', MAX_VALUE_DEPTH);
  const size = Buffer.byteLength(JSON.stringify(args));
  return size + ENVELOPE_BYTES > MAX_REQUEST_BYTES ? tooLarge('The call') : undefined;
}

/** The error with which a working server refused a call. Undefined if the connection failed. */
export function refusalIn(error: unknown): AppError | undefined {
  if (error instanceof StreamableHTTPError && error.code === 413)
    return new AppError('limit_exceeded', 'The server refused the call as too large.', {
      hint: 'Send less at a time.',
    });
  if (!(error instanceof McpError) || error.code === Number(ErrorCode.ConnectionClosed)) return undefined;
  // Our servers put their own error into the data of a resource that could not be read.
  const own = ErrorSchema.safeParse(error.data).data;
  if (own) return new AppError(own.code, own.message, own);
  return new AppError('invalid_input', error.message, { hint: "Check the tool's name and arguments." });
}

export function toReply({ content, structuredContent, isError }: CallToolResult): Reply {
  if (isDeeperThan(MAX_MESSAGE_DEPTH, structuredContent))
    return failedReply(
      new AppError('upstream', `The tool's reply is nested more than ${MAX_MESSAGE_DEPTH} levels deep.`, {
        hint: 'The call was made. Read the current state before you send it again.',
      }),
    );
  const text = content.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n');
  if (typeof structuredContent?.success === 'boolean')
    return { envelope: structuredContent as unknown as Envelope, text };
  // A server that is not ours answers in prose.
  return {
    envelope: { success: !isError, status: isError ? 'error' : 'ok', message: clip(text, 3000) },
    text,
  };
}

/** A resource's JSON becomes the reply's `data`. */
export function resourceReply({ contents: [content] }: ReadResourceResult): Reply {
  const text = content && 'text' in content ? content.text : '';
  const data = parseJson(text);
  return { envelope: { success: true, status: 'ok', message: '', ...(isRecord(data) && { data }) }, text };
}
