// npm runs this before the install scripts of our dependencies. Where Node loads better-sqlite3 13,
// it removes version 12, which npm would otherwise compile. npm goes on without an optional package.
import fs from 'node:fs';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '../..');
const isInstalled = path.basename(path.dirname(root)) === 'node_modules';

// Only a copy inside our own folder is surely ours alone. One beside it may also serve the user's project.
if (isInstalled && Number(process.versions.napi) >= 10) {
  fs.rmSync(path.join(root, 'node_modules/better-sqlite3'), { recursive: true, force: true });
}
