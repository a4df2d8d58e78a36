import { createRoute } from '@hono/zod-openapi';
import * as z from 'zod';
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

const signIn = createRoute({
  method: 'post',
  path: '/auth/session',
  summary: 'Signs a browser in for 30 days, with the rights of its token and no longer than that lasts.',
  ...ruled('public'),
  middleware: [withCheckedBody],
  request: {
    body: jsonBody(
      z.object({
        code: z.string().describe("The link's code, or a bearer token."),
        from_link: z
          .boolean()
          .optional()
          .describe("Refuses a person's token, which anyone could put in a link."),
      }),
    ),
  },
  responses: {
    200: jsonReply("The session's bearer token.", z.object({ token: z.string() })),
    401: errorReply('A wrong code.'),
    ...PUBLIC_ERRORS,
    ...BODY_ERRORS,
  },
});

export function addSignInRoute(app: App, { guard, logger }: Dependencies): void {
  app.openapi(signIn, async (context) => {
    const { code, from_link } = context.req.valid('json');
    const { token, principal } = await guard.signIn(code, from_link);
    logger.notice('signed in', { request_id: context.var.requestId, caller: principal.name });
    return context.json({ token }, 200, { 'cache-control': 'no-store' });
  });
}
