import type { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { expect } from 'vitest';

/** Every prompt can be fetched and keeps a user's text whole. Gives the names that complete. */
export async function checkPrompts(
  client: Pick<Client, 'listPrompts' | 'getPrompt' | 'complete'>,
): Promise<string[]> {
  const odd = 'a "b"\n2. c';
  const completions: string[] = [];
  for (const { name, arguments: all = [] } of (await client.listPrompts()).prompts) {
    const { messages } = await client.getPrompt({
      name,
      arguments: Object.fromEntries(all.map((argument) => [argument.name, odd])),
    });
    expect(messages).toMatchObject([
      { content: { text: expect.stringContaining(JSON.stringify(odd)) as string } },
    ]);
    const required = Object.fromEntries(
      all.filter((argument) => argument.required).map((argument) => [argument.name, 'x']),
    );
    expect(JSON.stringify(await client.getPrompt({ name, arguments: required }))).not.toContain('undefined');
    for (const argument of all) {
      const { completion } = await client.complete({
        ref: { type: 'ref/prompt', name },
        argument: { name: argument.name, value: '' },
      });
      completions.push(...completion.values);
    }
  }
  return completions;
}
