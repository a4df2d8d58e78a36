import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { licencesOf } from './licences.mjs';

test('each bundled package comes once with its texts, and one without a licence stops the build', () => {
  const box = sandbox();
  box.write('node_modules/a/node_modules/@s/b/package.json', { name: '@s/b', version: '1.0.0' });
  box.write('node_modules/a/node_modules/@s/b/LICENSE.md', 'Keep this.');
  box.write('node_modules/c/package.json', { name: 'c', version: '2.0.0', license: 'MIT' });
  box.write('node_modules/d/package.json', { name: 'd' });
  const inputs = [
    'src/main.ts',
    'node_modules/a/node_modules/@s/b/x.js',
    'node_modules/a/node_modules/@s/b/y.js',
    'node_modules/c/x.js',
  ];
  expect(licencesOf(box.root, inputs).split('\n\n').slice(1)).toEqual([
    '## @s/b 1.0.0',
    'Keep this.',
    '## c 2.0.0',
    'MIT. The package has no licence file.\n',
  ]);
  expect(() => licencesOf(box.root, ['node_modules/d/x.js'])).toThrow('names no licence');
});
