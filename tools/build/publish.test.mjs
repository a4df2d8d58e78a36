import fs from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { sandbox } from '../test/sandbox.mjs';
import { publish } from './publish.mjs';

test('removes only the chunks that the new build lacks', () => {
  const box = sandbox();
  box.write('app/kept.mjs', 'kept');
  box.write('app/stale.mjs', 'stale');
  const remove = vi.spyOn(fs, 'rmSync');
  onTestFinished(() => remove.mockRestore());
  const files = [
    { path: box.at('app.mjs'), text: '#!/usr/bin/env node' },
    { path: box.at('app/kept.mjs'), text: 'kept' },
  ];
  publish(files, box.at('app'));
  expect(remove.mock.calls.map(([file]) => file)).toEqual([box.at('app/stale.mjs')]);
  expect(fs.readdirSync(box.at('app'))).toEqual(['kept.mjs']);
  expect(fs.statSync(box.at('app.mjs')).mode & 0o100).toBe(0o100);
});
