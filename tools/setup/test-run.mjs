import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { searchPath, thisMachine } from './ensure-program.mjs';

/**
 * Gives a test run a folder for its temporary files, and an id that its processes inherit. A cleaner
 * ends those processes and removes the folder when the run ends, even if this process is killed.
 * This is also Vitest's global set-up.
 * @returns {() => Promise<void>} ends the run, and waits for the cleaner
 */
export default function startTestRun() {
  const id = randomUUID();
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'qd'));
  // As root, tests run some programs as another user, who must be able to pass through.
  fs.chmodSync(folder, 0o711);

  const cleaner = spawn(process.execPath, [path.join(import.meta.dirname, 'cleaner.mjs'), id, folder], {
    // Its own session keeps it out of reach of Ctrl+C.
    detached: true,
    env: {},
    stdio: ['pipe', 'ignore', 'inherit'],
  });
  const cleaned = once(cleaner, 'exit');
  cleaner.unref();

  process.env.QUARTERDECK_TEST_FOLDER = folder;
  process.env.TEST_RUN_ID = id;
  // PATH carries the id too, because it is the one variable that every filtered environment keeps.
  process.env.PATH = [searchPath(thisMachine()), path.join(folder, id)].join(path.delimiter);

  return async () => {
    cleaner.ref();
    cleaner.stdin.destroy();
    await cleaned;
  };
}
