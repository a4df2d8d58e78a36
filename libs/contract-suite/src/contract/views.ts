import { expect } from 'vitest';
import type { Session } from '../clients.js';

const VIEW_TYPE = 'text/html;profile=mcp-app';

/** Each view that a tool names is announced and served. It needs no backend. */
export async function checkViews({ client, tools }: Session): Promise<void> {
  const uris = tools.flatMap(({ _meta }) => _meta?.ui.resourceUri ?? []);
  const { extensions = {} } = client.getServerCapabilities() ?? {};
  expect('io.modelcontextprotocol/ui' in extensions).toBe(uris.length > 0);
  for (const uri of uris) {
    const [content] = (await client.readResource({ uri })).contents as { text: string }[];
    expect({ ...content, text: content?.text.slice(0, 15) }).toMatchObject({
      uri,
      mimeType: VIEW_TYPE,
      text: '<!doctype html>',
    });
  }
}
