import type { ListToolsResult, Server, ServerContext } from '@modelcontextprotocol/server';
import { linkedController } from '@quarterdeck/base';
import { readTraceparent } from '@quarterdeck/tracing';
import type { Runtime } from '../server/runtime.js';
import { type CallOptions, REQUEST_ID_META } from '../server/tool-runner.js';
import type { Progress } from '../tools/define-tool.js';
import type { Reply } from '../tools/reply.js';
import type { AsCaller } from './caller.js';

function progressTo({ _meta, notify }: ServerContext['mcpReq']): (update: Progress) => void {
  const progressToken = _meta?.progressToken;
  let last = -1;
  return ({ message, done, total }) => {
    if (progressToken === undefined) return;
    // The protocol wants every figure above the one before.
    last = done === undefined ? Math.floor(last) + 1 : Math.max(done, last + 0.001);
    const update = { progressToken, progress: last, total, message };
    notify({ method: 'notifications/progress', params: update }).catch(() => undefined);
  };
}

/** The span follows OpenTelemetry's conventions for MCP. */
function callInSpan<Services>(
  runtime: Runtime<Services>,
  params: { name: string; arguments?: unknown },
  options: CallOptions,
  transport: 'pipe' | 'tcp',
): Promise<Reply> {
  // An unknown name is the caller's text, and is refused before it can become a span's.
  const { name } = runtime.catalogue.find(params.name);
  const attributes = {
    'mcp.method.name': 'tools/call',
    'gen_ai.operation.name': 'execute_tool',
    'gen_ai.tool.name': name,
    'network.transport': transport,
    'enduser.id': options.principal.name,
  };
  return runtime.tracer.trace(
    { name: `tools/call ${name}`, kind: 'server', parent: options.traceparent, attributes },
    (traceparent) => runtime.call(name, params.arguments, { ...options, traceparent }),
    ({ envelope }) => envelope.error && 'tool_error',
  );
}

export function addToolHandlers<Services>(
  server: Server,
  runtime: Runtime<Services>,
  asCaller: AsCaller,
  request: Request | undefined,
): void {
  const header = (name: string): string | undefined => request?.headers.get(name) ?? undefined;

  server.setRequestHandler('tools/list', (_, asked) =>
    asCaller(asked, ({ principal }) => {
      const tools = runtime.catalogue.list(principal).map((tool) => runtime.views.addTo(tool, principal));
      return { tools } as unknown as ListToolsResult;
    }),
  );

  server.setRequestHandler('tools/call', ({ params }, { mcpReq }) => {
    const { controller, release } = linkedController(mcpReq.signal, request?.signal);
    return asCaller({ mcpReq }, async ({ principal }) => {
      const options = {
        principal,
        signal: controller.signal,
        header,
        progress: progressTo(mcpReq),
        requestId: mcpReq._meta?.[REQUEST_ID_META],
        // An agent's calls belong to its run's trace, also if it keeps one of its own.
        traceparent:
          principal.run?.traceparent ?? readTraceparent(mcpReq._meta?.traceparent ?? header('traceparent')),
      };
      const { envelope, text } = await callInSpan(runtime, params, options, request ? 'tcp' : 'pipe');
      return {
        content: [{ type: 'text' as const, text }],
        structuredContent: { ...envelope },
        isError: !envelope.success,
        ...runtime.views.resultMetaOf(params.name, principal),
      };
    }).finally(release);
  });
}
