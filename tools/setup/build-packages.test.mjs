import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { installBuildPackages } from './build-packages.mjs';

const MANIFEST = { name: 'app', devDependencies: { '@s/a': '1.0.0', eslint: '1.0.0' } };
const LOCK = {
  packages: {
    '': {},
    'node_modules/@s/a': { version: '1.0.0', integrity: 'a' },
    'node_modules/@s/a/node_modules/alias': { name: 'b', version: '2.0.0', integrity: 'b' },
  },
};

/** Installs with an npm that keeps a copy of the files that it was last given, and then runs `ci`. */
async function installWith(ci) {
  const box = sandbox();
  box.write('package.json', MANIFEST);
  box.write('package-lock.json', LOCK);
  box.program(
    'bin/npm',
    `[ $1 = config ] && exec echo http://127.0.0.1:1/npm/\nmkdir -p seen; cp package*.json seen\n${ci}`,
  );
  vi.stubEnv('PATH', box.env.PATH);
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => void (vi.unstubAllEnvs(), stderr.mockRestore()));
  await installBuildPackages(box.root);
  const json = (file) => JSON.parse(box.read(file));
  expect([json('package.json'), json('package-lock.json')]).toEqual([MANIFEST, LOCK]);
  return { manifest: json('seen/package.json'), lock: json('seen/package-lock.json') };
}

test("npm is given the build's packages, each with its address in the user's registry", async () => {
  const { manifest, lock } = await installWith('true');
  expect(manifest.devDependencies).toEqual({ '@s/a': '1.0.0' });
  expect(Object.values(lock.packages).map(({ resolved }) => resolved)).toEqual([
    undefined,
    'http://127.0.0.1:1/npm/@s/a/-/a-1.0.0.tgz',
    'http://127.0.0.1:1/npm/b/-/b-2.0.0.tgz',
  ]);
});

test('a registry that keeps its packages elsewhere is asked for their addresses', async () => {
  const { lock } = await installWith('! grep -q resolved package-lock.json');
  expect(lock).toEqual(LOCK);
});
