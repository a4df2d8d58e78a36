// `node tools/compatibility/record.mjs NAME CHECKOUT`
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';

const workspace = path.resolve(import.meta.dirname, '../..');

/** @param {string} message */
function refuse(message) {
  console.error(message);
  process.exit(2);
}

const [name = '', checkout = ''] = process.argv.slice(2);
const folder = path.join(import.meta.dirname, 'releases', name);
if (!/^\w[\w.-]*$/.test(name) || !checkout)
  refuse('Give a name, such as the commit, and the folder of a built checkout of the release.');
if (fs.existsSync(folder)) refuse(`${name} is recorded already, and a recording is never replaced.`);
if (!fs.existsSync(path.join(checkout, 'dist')))
  refuse(`${checkout} has no dist folder. Run \`npm ci\` and \`npm run build\` there.`);

const { build } = await import('esbuild');
const outfile = path.join(workspace, '.nx/compatibility/recorder.mjs');
await build({
  entryPoints: [path.join(import.meta.dirname, 'recorder/record-release.ts')],
  outfile,
  tsconfig: path.join(workspace, 'tsconfig.base.json'),
  bundle: true,
  packages: 'external',
  platform: 'node',
  format: 'esm',
});
process.env.PATH += path.delimiter + path.join(workspace, '.tools/bin');
const temporary = fs.mkdtempSync(path.join(os.tmpdir(), 'qd'));
// As root, PostgreSQL runs as another user, who must be able to pass through.
fs.chmodSync(temporary, 0o711);
process.env.QUARTERDECK_TEST_FOLDER = temporary;
try {
  const { recordRelease } = await import(pathToFileURL(outfile).href);
  const checksum = await recordRelease(fs.realpathSync(checkout), folder);
  console.log(`Recorded ${name}. Add '${name}': '${checksum}' to test/releases.test.ts.`);
} finally {
  fs.rmSync(temporary, { recursive: true, force: true });
}
