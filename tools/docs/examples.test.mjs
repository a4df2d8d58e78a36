import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { refreshExamples } from './examples.mjs';

test('a check finds drift and writes nothing, and the files hold no path of this machine', async () => {
  const box = sandbox();
  box.write('apps/clock-mcp/project.json', {});
  box.write(
    'dist/quarterdeck.mjs',
    'console.log(process.execPath, process.argv.slice(1).join(" "), process.env.QUARTERDECK_DOTENV);',
  );
  expect(await refreshExamples(box.root, { check: true })).toHaveLength(7);
  expect(box.exists('apps/clock-mcp/examples')).toBe(false);
  await refreshExamples(box.root, { check: false });
  expect(box.read('apps/clock-mcp/examples/codex.toml')).toBe(
    '/path/to/node /path/to/quarterdeck/dist/quarterdeck.mjs config codex clock-mcp /path/to/.env\n',
  );
  box.write('apps/clock-mcp/examples/cursor.json', '{}');
  expect(await refreshExamples(box.root, { check: true })).toEqual(['apps/clock-mcp/examples/cursor.json']);
});
