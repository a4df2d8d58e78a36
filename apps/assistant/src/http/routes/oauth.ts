import { createRoute } from '@hono/zod-openapi';
import { METADATA_PATH, resourceMetadata } from '@quarterdeck/auth';
import { AppError } from '@quarterdeck/base';
import * as z from 'zod';
import type { PageClient } from '../../sign-in/settings.js';
import { ruled } from '../access.js';
import type { Dependencies } from '../dependencies.js';
import {
  type App,
  BODY_ERRORS,
  errorReply,
  jsonBody,
  jsonReply,
  PUBLIC_ERRORS,
  withCheckedBody,
} from '../routing.js';

const FLOW_ERRORS = {
  ...PUBLIC_ERRORS,
  ...BODY_ERRORS,
  404: errorReply('OAUTH_CLIENT_ID is not set.'),
  503: errorReply('The provider does not answer.'),
};

const Secrets = z.object({ state: z.string().min(1), code_verifier: z.string().min(1) });

const getMetadata = createRoute({
  method: 'get',
  path: METADATA_PATH,
  summary: 'Names the OAuth provider and the scopes (RFC 9728).',
  ...ruled('public'),
  responses: {
    200: jsonReply('The protected resource metadata.', z.record(z.string(), z.unknown())),
    ...PUBLIC_ERRORS,
    404: errorReply('OAUTH_ISSUER is not set.'),
  },
});

const getOptions = createRoute({
  method: 'get',
  path: '/auth/options',
  summary: 'Whether the page can sign in through a provider.',
  ...ruled('public'),
  responses: {
    200: jsonReply(
      "The provider's host, and the page's public address.",
      z.object({ provider: z.object({ name: z.string(), page: z.string() }).nullable() }),
    ),
    ...PUBLIC_ERRORS,
  },
});

const begin = createRoute({
  method: 'post',
  path: '/auth/oauth/begin',
  summary: "Begins the page's sign-in at the provider.",
  ...ruled('public'),
  middleware: [withCheckedBody],
  request: {
    body: jsonBody(
      z.object({ ask_who: z.boolean().optional().describe('Has the provider ask for a login in any case.') }),
    ),
  },
  responses: {
    200: jsonReply(
      'Where the browser goes, and what it keeps meanwhile.',
      Secrets.extend({ url: z.string() }),
    ),
    ...FLOW_ERRORS,
  },
});

const finish = createRoute({
  method: 'post',
  path: '/auth/oauth/finish',
  summary: "Trades the provider's answer for its access token.",
  ...ruled('public'),
  middleware: [withCheckedBody],
  request: {
    body: jsonBody(
      Secrets.extend({ query: z.string().describe('The query that the browser came back with.') }),
    ),
  },
  responses: {
    200: jsonReply("The provider's access token.", z.object({ token: z.string() })),
    401: errorReply('The provider refused, or another browser began this sign-in.'),
    ...FLOW_ERRORS,
  },
});

const notSetUp = (what: string, names: string): AppError =>
  new AppError('not_found', `${what} is not set up.`, { hint: `The operator sets ${names}.` });

export function addOAuthRoutes(app: App, { guard, oauth, pageClient, logger }: Dependencies): void {
  const client = (): PageClient => {
    if (pageClient) return pageClient;
    throw notSetUp('Signing in through a provider', 'OAUTH_ISSUER, MCP_PUBLIC_URL and OAUTH_CLIENT_ID');
  };
  // The document of a resource that has a path is looked for under that path.
  for (const suffix of new Set(['', oauth?.resource.pathname.replace(/\/$/, '') ?? '']))
    app.openapi({ ...getMetadata, path: METADATA_PATH + suffix }, (context) => {
      if (!oauth) throw notSetUp('OAuth', 'OAUTH_ISSUER and MCP_PUBLIC_URL');
      return context.json(resourceMetadata(oauth), 200);
    });
  app.openapi(getOptions, (context) => {
    const provider = pageClient && {
      name: new URL(pageClient.oauth.issuer).host,
      page: pageClient.redirectUri,
    };
    return context.json({ provider: provider ?? null }, 200);
  });
  app.openapi(begin, async (context) => {
    const { beginSignIn } = await import('../../sign-in/provider.js');
    return context.json(await beginSignIn(client(), context.req.valid('json').ask_who), 200);
  });
  app.openapi(finish, async (context) => {
    const { finishSignIn } = await import('../../sign-in/provider.js');
    const token = await finishSignIn(client(), context.req.valid('json'));
    // A token that opens nothing is refused now, while the page can still say why.
    const principal = await guard.identify(token);
    guard.require(principal, '*:read');
    logger.notice('signed in', { request_id: context.var.requestId, caller: principal.name });
    return context.json({ token }, 200, { 'cache-control': 'no-store' });
  });
}
