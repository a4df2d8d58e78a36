import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { brokenLinks } from './links.mjs';

test('a link to a missing page or heading is named, and others pass', () => {
  const box = sandbox();
  box.write(
    'README.md',
    '# Top\n[a](docs/guides/a.md#the-kill--9-trial) [b](docs/b.md) [c](https://example.com/x)',
  );
  box.write(
    'docs/guides/a.md',
    '## The `kill -9` trial\n[up](../../README.md#top) [here](#comment) [all](..)\n```sh\n# comment\nx[0](y)\n```',
  );
  expect(brokenLinks(box.root)).toEqual([
    'README.md links to docs/b.md, which does not exist.',
    'docs/guides/a.md links to #comment, which does not exist.',
  ]);
});
