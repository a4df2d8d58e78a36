// The assistant names a few settings and tools of the servers. A rename there must not pass unnoticed here.
import { runBin } from '@quarterdeck/testing';
import { expect, test } from 'vitest';
import { DESCRIPTIONS, PREVIEWS } from '../src/approvals/previews.js';
import { FOLLOWERS } from '../src/long-work/kinds.js';
import { OPTIONAL_SERVERS } from '../src/servers/known-servers.js';

test("each setting and tool that the assistant names is in its server's manifest", async () => {
  const tools = new Map();
  for (const [server, { settings }] of Object.entries(OPTIONAL_SERVERS)) {
    const manifest = JSON.parse((await runBin(server, ['--manifest'])).stdout);
    expect(manifest.settings.map(({ name }) => name)).toEqual(expect.arrayContaining(settings));
    for (const tool of manifest.tools) tools.set(tool.name, tool);
  }
  expect([...tools.keys()]).toEqual(expect.arrayContaining(Object.keys({ ...PREVIEWS, ...DESCRIPTIONS })));
  for (const { tool } of Object.values(PREVIEWS)) expect(tools.get(tool).annotations.readOnlyHint).toBe(true);
  for (const { tool, arguments: argumentsFor } of [...Object.values(PREVIEWS), ...Object.values(FOLLOWERS)])
    expect(Object.keys(tools.get(tool).inputSchema.properties)).toEqual(
      expect.arrayContaining(Object.keys(argumentsFor({}))),
    );
});
