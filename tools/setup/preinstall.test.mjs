import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { expect, test } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';

test("the replaced build's chunks last through a reinstall, until the next upgrade", () => {
  const box = sandbox();
  const [slot, aside] = ['node_modules/quarterdeck', 'node_modules/.quarterdeck-x1'];
  // As npm does: it moves the old package aside, unpacks the new, runs its script, and deletes the old.
  const install = (hash) => {
    if (box.exists(slot)) fs.renameSync(box.at(slot), box.at(aside));
    box.write(`${slot}/dist/server/run-${hash.repeat(8)}.mjs`, '');
    box.write(
      `${slot}/tools/setup/preinstall.mjs`,
      fs.readFileSync(new URL('preinstall.mjs', import.meta.url), 'utf8'),
    );
    execFileSync(process.execPath, [box.at(`${slot}/tools/setup/preinstall.mjs`)]);
    fs.rmSync(box.at(aside), { recursive: true, force: true });
    return fs
      .readdirSync(box.at(`${slot}/dist/server`))
      .map((name) => name['run-'.length])
      .join('');
  };
  expect(['A', 'B', 'B', 'B', 'C'].map(install)).toEqual(['A', 'AB', 'AB', 'AB', 'BC']);
});
