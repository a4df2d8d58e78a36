import fs from 'node:fs/promises';
import path from 'node:path';
import { AppError, packageInfo } from '@quarterdeck/base';
import type { Context } from 'hono';
import { getMimeType } from 'hono/utils/mime';
import * as z from 'zod';
import { ruled } from './access.js';
import { type App, type Env, errorReply } from './routing.js';

/** The browser itself refuses outside requests and inline scripts, whatever a model or a log says. */
const POLICY =
  "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

export const pageFile = (file: string): string => path.join(packageInfo().root, 'dist/assistant-web', file);

async function servePage(context: Context<Env>): Promise<Response> {
  const asset = context.req.param('file');
  const file = asset === undefined ? 'index.html' : path.join('assets', path.basename(asset));
  const content = await fs.readFile(pageFile(file)).catch(() => {
    throw asset
      ? new AppError('not_found', 'There is no such file.', { hint: 'Reload the page.' })
      : new AppError('not_found', 'The page is not built.', { hint: 'Run `npm run build`.' });
  });
  return context.body(content, 200, {
    'content-type': getMimeType(file) ?? 'application/octet-stream',
    // An asset's name holds its hash.
    'cache-control': asset ? 'max-age=31536000, immutable' : 'no-cache',
    'content-security-policy': POLICY,
    'referrer-policy': 'no-referrer',
  });
}

/** The built page. It holds no data, so it needs no token. */
export function addPage(app: App): void {
  const route = {
    method: 'get' as const,
    ...ruled('public'),
    responses: { 200: { description: 'The file.' }, 404: errorReply('There is no such file.') },
  };
  app.openapi({ ...route, path: '/', summary: 'The page.' }, servePage);
  const request = { params: z.object({ file: z.string() }) };
  app.openapi({ ...route, path: '/assets/{file}', summary: "The page's files.", request }, servePage);
}
