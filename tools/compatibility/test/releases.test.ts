import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, RELEASES, today } from './recorded.js';

/** Add a line for a new release, and never change one: mend the product, not the record of what was promised. */
const CHECKSUMS = {
  b2c9535: '17653d7d82bf114a057b65967b58a508bd46a483ac9445e821445ad3c040a5f6',
};

const checksums = () => Object.fromEntries(RELEASES.map((release) => [release.name, release.checksum()]));

test('no recording was edited or removed', () => {
  expect(checksums()).toEqual(CHECKSUMS);
});

test.each([
  [['b2c9535', today.root], 'recorded already'],
  [['../elsewhere', today.root], 'Give a name'],
  [['next', PROJECT], 'has no dist folder'],
])('the recorder refuses %j', (args, cause) => {
  const recorder = path.join(PROJECT, 'record.mjs');
  const { status, stderr } = spawnSync(process.execPath, [recorder, ...args], { encoding: 'utf8' });
  expect([status, stderr]).toEqual([2, expect.stringContaining(cause)]);
  expect(checksums()).toEqual(CHECKSUMS);
});
