// npm runs this in the installed package, before the install scripts of our dependencies.
// It is the only script that is packed, so it imports none of ours.
import fs from 'node:fs';
import path from 'node:path';

const root = path.resolve(import.meta.dirname, '../..');
const parent = path.dirname(root);

const CHUNK = /^[\w-]+\/[^/]+-[A-Z\d]{8}\.mjs$/;
const KEPT_LIST = 'kept-chunks.txt';

/** Where Node loads better-sqlite3 13, npm would compile version 12 for nothing. It goes on without an optional package. */
function dropUnusedSqlite() {
  if (Number(process.versions.napi) < 10) return;
  // Only a copy inside our own folder is surely ours alone. One beside it may also serve the user's project.
  fs.rmSync(path.join(root, 'node_modules/better-sqlite3'), { recursive: true, force: true });
}

/**
 * @param {string} previous the replaced version's dist folder
 * @param {string} dist ours
 * @returns {string[]} its chunks that we lack
 */
function chunksToKeep(previous, dist) {
  const list = path.join(previous, KEPT_LIST);
  const older = fs.existsSync(list) ? fs.readFileSync(list, 'utf8').split('\n') : [];
  const missing = fs
    .readdirSync(previous, { recursive: true, encoding: 'utf8' })
    .filter((name) => CHUNK.test(name) && !fs.existsSync(path.join(dist, name)));
  const itsOwn = missing.filter((name) => !older.includes(name));
  // Installing the same build again is no upgrade, so what that one kept is still needed.
  return itsOwn.length > 0 ? itsOwn : missing;
}

/**
 * A process of the version that is being replaced loads its chunks on demand, and without them would fail
 * its queued runs. npm has moved that version aside and deletes it last, so they are copied back to their
 * paths until the next upgrade. A chunk's name holds its hash, so none stands in for one of ours.
 */
function keepPreviousChunks() {
  const dist = path.join(root, 'dist');
  const kept = [];
  for (const name of fs.readdirSync(parent)) {
    const previous = path.join(parent, name, 'dist');
    if (!name.startsWith(`.${path.basename(root)}-`) || !fs.existsSync(previous)) continue;
    for (const chunk of chunksToKeep(previous, dist)) {
      fs.cpSync(path.join(previous, chunk), path.join(dist, chunk));
      kept.push(chunk);
    }
  }
  if (kept.length > 0) fs.writeFileSync(path.join(dist, KEPT_LIST), kept.join('\n'));
}

if (path.basename(parent) === 'node_modules') {
  dropUnusedSqlite();
  try {
    keepPreviousChunks();
  } catch (error) {
    // The new version is whole without them.
    console.error(`Restart any Quarterdeck program that runs: its code could not be kept (${error}).`);
  }
}
