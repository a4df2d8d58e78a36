import { expect, test } from 'vitest';
import { emptyCheckout } from '../test/sandbox.mjs';
import { commandsPage } from './commands-page.mjs';
import { limitsPage } from './limits-page.mjs';
import { projectPages } from './project-pages.mjs';

test('limits have the value that the source computes, in the unit that the name gives', () => {
  const box = emptyCheckout();
  box.write('libs/base/src/units.ts', 'export const MB = 2 ** 20;');
  box.write('libs/base/src/units.test.ts', '/** @limit In a test. */ const MAX = 1;');
  box.write(
    'apps/demo/src/limits.ts',
    `const MINUTE = 60_000;
    /**
     * A reason that stays in the code.
     * @limit A <body>,
     * on two lines.
     */
    export const MAX_BODY_BYTES = (5 - 1) * MB;
    /** @limit A wait. */
    const WAIT_MS = MINUTE + MINUTE / 2;
    /** @limit Items. */
    const MAX_ITEMS = 10_000;
    const DEFAULTS = {
      /** @limit A lease. */
      leaseSeconds: 7200,
    };`,
  );
  const lines = limitsPage(box.root).split('\n');
  expect(lines.filter((line) => /^(##|\| [^W-])/.test(line))).toEqual([
    '## demo',
    '| A &lt;body>, on two lines. | 4 MiB |',
    '| A wait. | 90 s |',
    '| Items. | 10,000 |',
    '| A lease. | 2 h |',
  ]);
});

test.each([
  ['/** @limit A call. */ const MAX = compute();', 'MAX has a @limit tag, so it must be arithmetic'],
  ['/** @limit Unknown. */ const MAX = OTHER % 2;', 'MAX has a @limit tag, so it must be arithmetic'],
  ['/** @limit Unknown. */ const MAX = OTHER;', 'MAX has a @limit tag, so it must be arithmetic'],
  ['/** @limit A function. */ function cut() {}', 'has a @limit tag that is not on a constant'],
])('%s is refused, so that no limit drops out unnoticed', (source, message) => {
  const box = emptyCheckout();
  box.write('apps/demo/src/limits.ts', source);
  expect(() => limitsPage(box.root)).toThrow(message);
});

test('commands are followed down, but not into tools, and global options stand once', async () => {
  const box = emptyCheckout();
  const help = {
    '': 'Usage: demo\n\nCommands:\n  token|t [options]  Tokens, on\n                     two lines.\n  help [command]\n\nTools:\n  list  Lists.\n',
    token: 'Usage: demo token\n\nGlobal Options:\n  --home\n\nCommands:\n  create <name>\n',
    'token create': 'Usage: demo token create\n\nOptions:\n  --scope\n',
  };
  box.write('dist/demo.mjs', `console.log(${JSON.stringify(help)}[process.argv.slice(2, -1).join(' ')]);`);
  const text = await commandsPage(box.root, ['demo']);
  expect(text.match(/^##.*/gm)).toEqual(['## demo', '### demo token', '### demo token create']);
  expect(text).toContain('--scope');
  expect(text).not.toContain('--home');
});

test("a project's reference.ts becomes a page of tables", async () => {
  const box = emptyCheckout();
  const agents = { additionalProperties: { properties: { model: { type: 'string' } }, required: ['model'] } };
  const sections = [
    { heading: 'The file', intro: 'It is JSON.', schema: { properties: { agents } } },
    { heading: 'Routes', table: { headings: ['Route'], rows: [['GET /runs/<id>']] } },
  ];
  const pages = JSON.stringify([{ file: 'demo.md', title: 'Demo', sections }]);
  box.write('libs/demo/reference.ts', `export default ${pages} as unknown[];`);
  const [[file, text]] = await projectPages(box.root);
  expect(file).toBe('demo.md');
  for (const line of [
    '# Demo',
    'It is JSON.',
    '| `agents.*.model` | string | required |  |',
    '| GET /runs/&lt;id> |',
  ]) {
    expect(text.split('\n')).toContain(line);
  }
});
