import fs from 'node:fs';
import path from 'node:path';

/**
 * Puts a build in place. A running server loads chunks on demand, so a file that is still wanted
 * is never missing or half written.
 * @param {{ path: string, text: string }[]} files
 * @param {string} chunkFolder whatever else is in it is removed
 */
export function publish(files, chunkFolder) {
  for (const file of files) {
    const draft = `${chunkFolder}.${process.pid}.tmp`;
    fs.mkdirSync(path.dirname(file.path), { recursive: true });
    fs.writeFileSync(draft, file.text, { mode: file.text.startsWith('#!') ? 0o755 : 0o644 });
    fs.renameSync(draft, file.path);
  }
  const wanted = new Set(files.map((file) => file.path));
  for (const name of fs.existsSync(chunkFolder) ? fs.readdirSync(chunkFolder) : []) {
    const file = path.join(chunkFolder, name);
    if (!wanted.has(file)) fs.rmSync(file, { recursive: true, force: true });
  }
}
