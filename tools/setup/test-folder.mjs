import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';

/** Vitest's global set-up: one folder for a run's temporary files, removed afterwards. */
export default function setup() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'qd'));
  // As root, tests run some programs as another user, who must be able to pass through.
  fs.chmodSync(folder, 0o711);
  process.env.QUARTERDECK_TEST_FOLDER = folder;
  return () => fs.rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
}
