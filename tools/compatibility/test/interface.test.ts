import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { commandLosses, takesFlag } from '../src/interface/commands.js';
import { mcpLosses, readMcp } from '../src/interface/mcp.js';
import { operationLosses, operationsOf } from '../src/interface/openapi.js';
import { packageLosses, type PackageOffer, readPackage } from '../src/interface/package.js';
import type { BinOffer } from '../src/interface/recording.js';
import { routeLosses } from '../src/interface/routes.js';
import { startService, withoutBackends } from '../src/interface/services.js';
import { manifestLosses, readManifest } from '../src/interface/settings.js';
import { RELEASES, today } from './recorded.js';
import { SharedTerminal } from './shared-terminal.js';

const cleanup = (step) => onTestFinished(async () => void (await step()));

let shared: SharedTerminal;
beforeAll(() => void (shared = new SharedTerminal()));
afterAll(() => shared.close());

const terminalOf = (bin) => (args) => shared.run(today.script(bin), args);

describe.each(RELEASES)('programs written for $name keep working', (release) => {
  const packaged = release.json<PackageOffer>('package-exports.json');

  test("the package's bins, exports and declared types", async () => {
    expect(packageLosses(packaged, await readPackage(today))).toEqual([]);
  });

  describe.each(packaged.bins)('%s', (bin) => {
    const { commands, manifest, services } = release.json<BinOffer>(`interface/${bin}.json`);

    test.each(Object.entries(commands))('the names, arguments and flags of "%s"', async (line, command) => {
      expect(await commandLosses(terminalOf(bin), line, command)).toEqual([]);
    });

    test.each(manifest ? [manifest] : [])('settings and defaults', async (recorded) => {
      const now = await readManifest(today, bin, await withoutBackends(cleanup));
      expect(manifestLosses(recorded, now)).toEqual([]);
    });

    test.each(Object.entries(services))('what `%s` serves', async (line, { env, routes, mcp, openapi }) => {
      const api = await startService(today, line, { ...(await withoutBackends(cleanup)), ...env }, cleanup);
      expect([
        ...(await routeLosses(api, routes)),
        ...(mcp ? mcpLosses(mcp, await readMcp(`${api.origin}/mcp`, api.token)) : []),
        ...(openapi ? operationLosses(openapi, operationsOf(await api.json('GET /openapi.json'))) : []),
      ]).toEqual([]);
    });
  });
});

test.each([
  ['create-todo', '--title', 'value', true],
  ['list-todos', '--no-reverse', 'switch', true],
  ['list-todos', '--no-such-flag', 'switch', false],
] as const)('a flag that no help shows: %s %s (%s) is taken: %s', async (verb, flag, kind, isTaken) => {
  expect(await takesFlag(terminalOf('todo-mcp'), [verb], flag, kind)).toBe(isTaken);
});
