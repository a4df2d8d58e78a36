import { packageInfo } from '@quarterdeck/base';
import { html } from 'hono/html';
import * as z from 'zod';
import { ApprovalBody, ChatBody } from '../chat/request.js';
import { ChatKitRequest } from './chatkit.js';

export const SignIn = z.object({ code: z.string().describe("The link's code, or the bearer token.") });
export const ToolArguments = z.record(z.string(), z.unknown());
export const ThreadQuery = z.object({
  limit: z.coerce.number().int().min(1).max(100).default(30),
  after: z.string().optional(),
});

interface Route {
  route: `${'GET' | 'POST' | 'DELETE'} /${string}`;
  summary: string;
  body?: z.ZodType;
  query?: z.ZodObject;
  /** By status. */
  replies: Record<number, string>;
  /** Of the reply that succeeds. JSON unless given. */
  type?: string;
  isPublic?: boolean;
}

const TURN_REFUSALS = {
  409: 'The thread has a turn under way.',
  422: 'A bad body.',
  500: 'The thread cannot be read.',
  503: 'Too many turns at once.',
};
const NO_THREAD = { 404: 'No such thread.' };

const ROUTES: Route[] = [
  {
    route: 'POST /chat/stream',
    summary: 'Answers a message. Closing the connection cancels the turn.',
    body: ChatBody,
    type: 'text/event-stream',
    replies: {
      200: 'The events thinking {content, thread_id}; tool_call {call_id, server, tool_name, arguments, status, result}; response_delta {delta, accumulated}; approval_required {approval_id, summary, actions}; error {error_type, message, recoverable}; and last, done {final_output, tools_called, success, thread_id, request_id, model}.',
      ...TURN_REFUSALS,
    },
  },
  {
    route: 'POST /chat/approvals/{id}',
    summary: 'Answers an approval_required event, once.',
    body: ApprovalBody,
    replies: { 200: '{approved}', 404: 'It is not open.' },
  },
  {
    route: 'GET /ws/chat',
    summary:
      'A WebSocket. It takes plain text, the body of /chat/stream, {type: "cancel"} and {type: "approval", approval_id, approved}.',
    replies: { 101: 'Frames of {event, data}, with the events of /chat/stream.', 503: 'Too many sockets.' },
  },
  {
    route: 'POST /chatkit',
    summary: "ChatKit's server protocol.",
    body: ChatKitRequest,
    replies: { 200: 'Events for a new message, else JSON.', ...NO_THREAD, ...TURN_REFUSALS },
  },
  {
    route: 'GET /threads',
    summary: 'Threads, newest first.',
    query: ThreadQuery,
    replies: { 200: '{data, has_more, after}' },
  },
  {
    route: 'GET /threads/{id}',
    summary: 'One thread.',
    replies: { 200: '{id, title, created_at, updated_at, items}', ...NO_THREAD },
  },
  {
    route: 'DELETE /threads/{id}',
    summary: 'Deletes a thread for good.',
    replies: { 204: 'Deleted.', ...NO_THREAD },
  },
  {
    route: 'GET /api/status',
    summary: 'The model and the attached servers.',
    replies: { 200: '{version, time_zone, max_input_length, model, servers}' },
  },
  {
    route: 'POST /api/tools/{server}/{tool}',
    summary: 'Calls a tool as the person, with no model and no approval.',
    body: ToolArguments,
    replies: { 200: "The tool's envelope, also when it failed.", 404: 'No such server.' },
  },
  {
    route: 'POST /auth/session',
    summary: 'Signs a browser in for 30 days.',
    body: SignIn,
    isPublic: true,
    replies: { 200: '{token}', 401: 'A wrong code.' },
  },
  {
    route: 'GET /health',
    summary: 'The circuit breakers, and counts of turns.',
    isPublic: true,
    replies: {
      200: '{status, timestamp, uptime_seconds, circuit_breakers, metrics}',
      503: 'Both breakers are open.',
    },
  },
  {
    route: 'GET /metrics',
    summary: 'Metrics for Prometheus.',
    type: 'text/plain',
    replies: { 200: 'The metrics.' },
  },
];

const schemaOf = (shape: z.ZodType): z.core.JSONSchema.BaseSchema => ({
  ...z.toJSONSchema(shape, { io: 'input' }),
  $schema: undefined,
});

function operationOf({
  route,
  summary,
  body,
  query,
  replies,
  type = 'application/json',
  isPublic,
}: Route): object {
  const inPath = [...route.matchAll(/{(\w+)}/g)].map(([, name]) => ({
    name,
    in: 'path',
    required: true,
    schema: { type: 'string' },
  }));
  const inQuery = Object.entries(query ? (schemaOf(query).properties ?? {}) : {}).map(([name, schema]) => ({
    name,
    in: 'query',
    schema,
  }));
  const all = { ...replies, ...(!isPublic && { 401: 'No valid token.' }), 403: 'A foreign Host or Origin.' };
  return {
    summary,
    parameters: [...inPath, ...inQuery],
    ...(isPublic && { security: [] }),
    ...(body && {
      requestBody: { required: true, content: { 'application/json': { schema: schemaOf(body) } } },
    }),
    responses: Object.fromEntries(
      Object.entries(all).map(([status, description]) => [
        status,
        { description, ...(status === '200' && { content: { [type]: {} } }) },
      ]),
    ),
  };
}

const REFUSALS = 'A refusal is {error, status, error_code, request_id}.';

export function openApi(): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of ROUTES) {
    const [method = '', path = ''] = route.route.split(' ');
    (paths[path] ??= {})[method.toLowerCase()] = operationOf(route);
  }
  return {
    openapi: '3.1.0',
    info: { title: 'Quarterdeck assistant', version: packageInfo().version, description: REFUSALS },
    components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
    security: [{ token: [] }],
    paths,
  };
}

/** The same for reading. It needs no script and no outside file. */
export function docsPage(): ReturnType<typeof html> {
  const sections = ROUTES.map(
    ({ route, summary, body, replies, isPublic }) =>
      html`<h2><code>${route}</code></h2>
        <p>${summary} ${isPublic ? 'It needs no token.' : ''}</p>
        ${
          body &&
          html`<details>
            <summary>Body</summary>
            <pre>${JSON.stringify(schemaOf(body), null, 2)}</pre>
          </details>`
        }
        <ul>
          ${Object.entries(replies).map(([status, text]) => html`<li><b>${status}</b> ${text}</li>`)}
        </ul>`,
  );
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width" />
      <meta name="color-scheme" content="light dark" />
      <title>Quarterdeck assistant API</title>
      <body style="font: 1rem/1.5 system-ui; max-width: 48rem; margin: auto; padding: 1rem">
        <h1>Quarterdeck assistant API</h1>
        <p>
          Send <code>Authorization: Bearer TOKEN</code>. ${REFUSALS} For programs:
          <a href="openapi.json">OpenAPI</a>.
        </p>
        ${sections}
      </body>
    </html>`;
}
