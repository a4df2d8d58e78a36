import { ATTENTION_URI, AttentionPage, byUrgency, type Manifest } from '@quarterdeck/mcp-core';
import { expect } from 'vitest';
import type { Session } from '../clients.js';

/** The resource has the common form, and each next step is a reading call that works. Gives what it read. */
export async function checkAttention(
  { client, tools, call }: Session,
  { attention_kinds: kinds }: Manifest,
): Promise<AttentionPage | undefined> {
  if (!kinds) return undefined;
  const described = { uri: ATTENTION_URI, mimeType: 'application/json' };
  expect((await client.listResources()).resources).toContainEqual(expect.objectContaining(described));
  const { contents } = await client.readResource({ uri: ATTENTION_URI });
  expect(contents).toMatchObject([described]);
  const page = AttentionPage.parse(JSON.parse((contents[0] as { text: string }).text));
  expect(page.items).toEqual([...page.items].sort(byUrgency));
  expect(new Set(page.items.map(({ id }) => id)).size).toBe(page.total_count);
  for (const { kind, next } of page.items) {
    expect(kinds).toContain(kind);
    expect(tools.find(({ name }) => name === next.tool)?.annotations.readOnlyHint).toBe(true);
    expect((await call(next.tool, next.arguments)).error).toBeUndefined();
  }
  await expect(client.readResource({ uri: `${ATTENTION_URI}?offset=-1` })).rejects.toMatchObject({
    data: { code: 'invalid_input', hint: expect.any(String) as string },
  });
  return page;
}
