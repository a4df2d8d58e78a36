import { packageInfo } from '@quarterdeck/base';
import { html } from 'hono/html';
import { type AccessRule, ruled } from './access.js';
import type { App } from './routing.js';

type Document = ReturnType<App['getOpenAPI31Document']>;
type Html = ReturnType<typeof html>;

/** The part of an OpenAPI operation that the page shows. */
interface Operation {
  summary: string;
  'x-scope': AccessRule;
  requestBody?: Content;
  responses: Record<string, Content & { description: string }>;
}
interface Content {
  content?: Record<string, { schema?: object }>;
}

export const ERROR_SHAPE = 'A refusal is {error, status, error_code, request_id}.';

const NEEDS: Record<AccessRule, string> = {
  public: 'It needs no token.',
  read: 'It needs the scope read.',
  admin: 'It needs the scope admin.',
  '*:read': "It needs the scope read, or one server's.",
  '*:write': "It needs the scope write, or one server's.",
};

function schemaDetails(label: string, { content }: Content = {}): Html | undefined {
  const schema = content?.['application/json']?.schema;
  if (!schema || '$ref' in schema) return undefined;
  return html`<details>
    <summary>${label}</summary>
    <pre>${JSON.stringify(schema, null, 2)}</pre>
  </details>`;
}

function section(route: string, { summary, 'x-scope': rule, requestBody, responses }: Operation): Html {
  return html`<h2><code>${route}</code></h2>
    <p>${summary} ${NEEDS[rule]}</p>
    ${schemaDetails('Body', requestBody)} ${schemaDetails('Reply', responses[200])}
    <ul>
      ${Object.entries(responses).map(([status, { description }]) => html`<li><b>${status}</b> ${description}</li>`)}
    </ul>`;
}

export const documentOf = (app: App): Document =>
  app.getOpenAPI31Document({
    openapi: '3.1.0',
    info: { title: 'Quarterdeck assistant', version: packageInfo().version, description: ERROR_SHAPE },
    security: [{ token: [] }],
  });

/** Each route, written as `GET /health`, with its operation. */
export const operationsIn = ({ paths = {} }: Document): [route: string, Operation][] =>
  Object.entries(paths).flatMap(([path, operations]) =>
    Object.entries(operations as Record<string, Operation>).map(
      ([method, operation]): [string, Operation] => [`${method.toUpperCase()} ${path}`, operation],
    ),
  );

/** The document for reading. The page needs no script and no outside file. */
function docsPage(document: Document): Html {
  const sections = operationsIn(document).map(([route, operation]) => section(route, operation));
  return html`<!doctype html>
    <html lang="en">
      <meta charset="utf-8" />
      <meta name="viewport" content="width=device-width" />
      <meta name="color-scheme" content="light dark" />
      <title>Quarterdeck assistant API</title>
      <body style="font: 1rem/1.5 system-ui; max-width: 48rem; margin: auto; padding: 1rem">
        <h1>Quarterdeck assistant API</h1>
        <p>
          Send <code>Authorization: Bearer TOKEN</code>. ${ERROR_SHAPE} For programs:
          <a href="openapi.json">OpenAPI</a>.
        </p>
        ${sections}
      </body>
    </html>`;
}

/** Serves /openapi.json and /docs, which are generated from the app's routes at the first request. */
export function addDocs(app: App): void {
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  let generated: Document | undefined;
  const document = (): Document => (generated ??= documentOf(app));
  const route = {
    method: 'get' as const,
    ...ruled('public'),
    responses: { 200: { description: 'The document.' } },
  };
  app.openapi({ ...route, path: '/openapi.json', summary: 'These routes, for programs.' }, () =>
    Response.json(document()),
  );
  app.openapi({ ...route, path: '/docs', summary: 'These routes, for reading.' }, (context) =>
    context.req.header('accept')?.startsWith('application/json')
      ? Response.json(document())
      : context.html(docsPage(document())),
  );
}
