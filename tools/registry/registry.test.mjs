import { unpackExtension } from '@anthropic-ai/mcpb';
import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { packBundles } from './bundles.mjs';
import { refreshRegistryFiles, serverJsonOf } from './server-json.mjs';

const PACKAGE = { name: 'clocks', version: '1.0.0', license: 'MIT', engines: { node: '>=20' } };
const clock = { name: 'clock-mcp', description: 'Tells the time.', settings: [], tools: [] };

/** A workspace whose servers only describe themselves. */
function workspaceWith(...manifests) {
  const box = sandbox();
  box.write('package.json', PACKAGE);
  box.write('LICENSE', '');
  for (const manifest of manifests) {
    box.write(`apps/${manifest.name}/project.json`, {});
    box.write(`dist/${manifest.name}.mjs`, `console.log('${JSON.stringify(manifest)}');`);
    box.write(`dist/${manifest.name}/LICENSES.md`, '');
  }
  return box;
}

test('a check finds a missing server.json and a new version, and writes nothing', async () => {
  const box = workspaceWith(clock);
  const file = 'apps/clock-mcp/server.json';
  expect([await refreshRegistryFiles(box.root, { check: true }), box.exists(file)]).toEqual([[file], false]);
  await refreshRegistryFiles(box.root, { check: false });
  expect(await refreshRegistryFiles(box.root, { check: true })).toEqual([]);
  box.write('package.json', { ...PACKAGE, version: '1.1.0' });
  expect(await refreshRegistryFiles(box.root, { check: true })).toEqual([file]);
});

test("a publisher's mcpName gives the namespace", () => {
  expect(serverJsonOf(clock, { mcpName: 'com.example/todo-mcp' }).name).toBe('com.example/clock-mcp');
});

test('a description that the registry would refuse is refused here', () => {
  const wordy = { ...clock, description: 'a'.repeat(101) };
  expect(() => serverJsonOf(wordy, PACKAGE)).toThrow('Shorten that of clock-mcp');
});

test("a bundle's form has the server's own settings, and says what an empty field means", async () => {
  const common = [
    { name: 'LOG_LEVEL', description: 'How much.' },
    { name: 'MCP_READ_ONLY', flag: '--read-only', description: 'No changes.' },
  ];
  const own = { name: 'TIMEOUT', default: '10', description: 'In seconds.' };
  const box = workspaceWith(
    { ...clock, settings: common },
    { ...clock, name: 'supervisord-mcp', settings: [own, ...common] },
  );
  const bundles = await packBundles(box.root, box.at('out'));
  expect(bundles).toEqual([box.at('out/supervisord-mcp.mcpb')]);
  await unpackExtension({ mcpbPath: bundles[0], outputDir: box.at('unpacked'), silent: true });
  expect(Object.values(JSON.parse(box.read('unpacked/manifest.json')).user_config)).toMatchObject([
    { title: 'TIMEOUT', default: '', description: 'In seconds. By default 10.' },
    { title: 'MCP_READ_ONLY', default: '', description: 'No changes. Write true to turn it on.' },
  ]);
});

test('a bundle that cannot be written fails the build', async () => {
  const box = workspaceWith({ ...clock, name: 'supervisord-mcp' });
  box.write('out/supervisord-mcp.mcpb/in-the-way', '');
  await expect(packBundles(box.root, box.at('out'))).rejects.toThrow(
    'supervisord-mcp.mcpb could not be packed',
  );
});
