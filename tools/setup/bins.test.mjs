import { expect, onTestFinished, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { becomeQuarterdeck, buildBins } from './bins.mjs';

test('a failed build is an error, so that an old bundle never runs in its place', async () => {
  const box = sandbox();
  box.write('tools/build/build.mjs', 'process.exit(1)');
  await expect(buildBins(box.root)).rejects.toThrow('The build failed');
});

test('the bin sees the command line that it would see on its own', async () => {
  const box = sandbox();
  const { argv } = process;
  onTestFinished(() => void (process.argv = argv));
  box.write('dist/quarterdeck.mjs', 'globalThis.seenArguments = process.argv.slice(1);');
  await becomeQuarterdeck(['up', '--demo'], box.root);
  expect(globalThis.seenArguments).toEqual([box.at('dist/quarterdeck.mjs'), 'up', '--demo']);
});
