// `node tools/setup/pack-release.mjs COMMIT` prints the path of the tarball that `npm pack` makes at
// that commit, with that commit's own build and locked packages. The user cache keeps it.
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { buildBins } from './bins.mjs';
import { installBuildPackages, npmIn } from './build-packages.mjs';
import { run, say, script, SetupError } from './commands.mjs';
import { userCache, writeAtomically } from './user-cache.mjs';

/** @param {string} name */
async function commitOf(name) {
  const { ok, stdout } = await run('git', ['rev-parse', '--verify', '--quiet', `${name}^{commit}`], {
    capture: true,
  });
  if (ok) return stdout.trim();
  throw new SetupError(
    `This checkout's history lacks the release ${name}, so it cannot be built. Run \`git fetch --unshallow\`, or use a full clone.`,
  );
}

/** @param {string} commit @param {string} folder */
async function packIn(folder, commit) {
  const source = path.join(folder, 'source.tar');
  const isUnpacked =
    (await run('git', ['archive', `--output=${source}`, commit])).ok &&
    (await run('tar', ['-xf', source], { cwd: folder })).ok;
  if (!isUnpacked) throw new SetupError(`The files of ${commit} could not be unpacked in ${folder}.`);
  await installBuildPackages(folder);
  await buildBins(folder);
  await npmIn(folder, 'pack', '--loglevel=error');
  const [tarball = ''] = fs.readdirSync(folder).filter((name) => name.endsWith('.tgz'));
  return fs.readFileSync(path.join(folder, tarball));
}

await script(async () => {
  const commit = await commitOf(process.argv[2] ?? '');
  const tarball = path.join(userCache(), 'releases', `${commit}.tgz`);
  if (!fs.existsSync(tarball)) {
    say(`Building the release ${commit}`);
    const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'release'));
    try {
      writeAtomically(tarball, await packIn(folder, commit));
    } finally {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }
  console.log(tarball);
});
