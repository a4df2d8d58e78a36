import { createRoute } from '@hono/zod-openapi';
import * as z from 'zod';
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
  summary: 'Signs a browser in for 30 days.',
  security: [],
  middleware: [withCheckedBody],
  request: {
    body: jsonBody(z.object({ code: z.string().describe("The link's code, or the bearer token.") })),
  },
  responses: {
    200: jsonReply("The session's bearer token.", z.object({ token: z.string() })),
    401: errorReply('A wrong code.'),
    ...PUBLIC_ERRORS,
    ...BODY_ERRORS,
  },
});

export function addSignInRoute(app: App, { guard }: Dependencies): void {
  app.openapi(signIn, (context) =>
    context.json({ token: guard.signIn(context.req.valid('json').code) }, 200),
  );
}
