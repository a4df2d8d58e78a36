import { expect, onTestFinished, test, vi } from 'vitest';
import * as z from 'zod';
import { emptyCheckout } from '../test/sandbox.mjs';
import { refreshReference, refreshSnapshots } from './generated.mjs';
import { GENERATED_NOTE } from './markdown.mjs';
import { serverPage } from './server-page.mjs';

const input = z.object({
  name: z.string().describe('A <group>|name,\nor `<all>`.'),
  lines: z.int().min(1).max(500).default(50),
  stream: z.enum(['stdout', 'stderr']).optional(),
});
const data = z.object({
  rows: z.array(z.object({ pid: z.int().nullable(), kind: z.literal('a').optional() })),
});
const manifest = {
  name: 'demo-mcp',
  description: 'A demonstration.',
  default_port: 8009,
  settings: [
    { name: 'DEMO_URL', description: 'Where.', flag: '--url <url>', default: 'here' },
    { name: 'DEMO_TOKEN', description: 'Who.', secret: true },
  ],
  tools: [
    {
      name: 'get_logs',
      title: 'Read logs',
      description: 'Newest lines.',
      inputSchema: z.toJSONSchema(input, { io: 'input' }),
      outputSchema: z.toJSONSchema(z.object({ success: z.boolean(), data: data.optional() })),
      annotations: { readOnlyHint: true },
      listed: true,
    },
    {
      name: 'wipe',
      title: 'Wipe',
      description: 'Wipes.',
      inputSchema: { type: 'object' },
      annotations: { destructiveHint: true },
      listed: false,
    },
  ],
};

test('a page shows arguments, nested result fields and settings', () => {
  const lines = serverPage(manifest).split('\n');
  for (const line of [
    '| [`wipe`](#wipe) | Wipe | changes, destructive |',
    '| `name` | string | required | A &lt;group>\\|name, or `<all>`. |',
    '| `lines` | integer (1 to 500) | `50` |  |',
    '| `stream` | `stdout`, `stderr` |  |  |',
    '| `rows` | list of object |  |',
    '| `rows[].pid` | integer or null |  |',
    '| `rows[].kind` | `a`, optional |  |',
    'No arguments.',
    '| `DEMO_URL` | `--url <url>` | `here` | Where. |',
    '| `DEMO_TOKEN` (secret) |  |  | Who. |',
  ]) {
    expect(lines).toContain(line);
  }
});

function checkout() {
  const box = emptyCheckout();
  for (const app of ['demo-mcp', 'quarterdeck']) box.write(`apps/${app}/src/main.ts`, '');
  box.write('dist/quarterdeck.mjs', '');
  box.write('dist/demo-mcp.mjs', `console.log(${JSON.stringify(JSON.stringify(manifest))});`);
  return box;
}

test('a check finds drift and writes nothing; a refresh ends it and spares hand-written pages', async () => {
  const box = checkout();
  box.write('docs/reference/gone-mcp.md', GENERATED_NOTE);
  box.write('docs/reference/README.md', '# By hand');
  const pages = ['commands', 'limits', 'demo-mcp', 'gone-mcp'].map((name) => `docs/reference/${name}.md`);

  expect(await refreshReference(box.root, { check: true })).toEqual(pages);
  expect(pages.map(box.exists)).toEqual([false, false, false, true]);
  expect(await refreshReference(box.root, { check: false })).toEqual(pages);
  expect([...pages, 'docs/reference/README.md'].map(box.exists)).toEqual([true, true, true, false, true]);

  box.write(pages[2], box.read(pages[2]).replaceAll('\n', '\r\n'));
  expect(await refreshReference(box.root, { check: true })).toEqual([]);
  box.write(pages[2], box.read(pages[2]).replace('8009', '8010'));
  expect(await refreshReference(box.root, { check: true })).toEqual([pages[2]]);
});

test("the developer's settings do not reach the page", async () => {
  const box = checkout();
  vi.stubEnv('MCP_READ_ONLY', 'true');
  onTestFinished(() => void vi.unstubAllEnvs());
  const guard = `import fs from 'node:fs';
    if (process.env.MCP_READ_ONLY || fs.readFileSync(process.env.QUARTERDECK_DOTENV, 'utf8')) process.exit(1);`;
  box.write('dist/demo-mcp.mjs', guard + box.read('dist/demo-mcp.mjs'));
  expect(await refreshReference(box.root, { check: false })).toContain('docs/reference/demo-mcp.md');
});

test('a bin that cannot give its manifest is an error', async () => {
  const box = checkout();
  box.write('dist/demo-mcp.mjs', `process.exit(Number(process.argv.includes('--manifest')));`);
  await expect(refreshReference(box.root, { check: false })).rejects.toThrow('`demo-mcp --manifest` failed');
});

test.each([
  [true, '--update=none'],
  [false, '--update=all'],
])('with check %s the contract suites run with %s, and failures are named', async (check, flag) => {
  const box = checkout();
  box.write('apps/demo-mcp/test/contract.test.ts', '');
  box.program('node_modules/.bin/vitest', 'exit 1');
  expect(await refreshSnapshots(box.root, { check })).toEqual(['demo-mcp']);
  expect(box.calls()).toEqual([expect.stringContaining(flag)]);
});
