import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { scriptedAgentCommand, startPostgres, temporaryFolder } from '@quarterdeck/testing';
import { Build, withCleanup } from '../src/build.js';
import { commonAnswers, type RecordedAnswers } from '../src/data/answers.js';
import { DATABASES, ENGINES, Installation } from '../src/data/installation.js';
import { restore } from '../src/data/restore.js';
import { useInstallation } from '../src/data/use.js';
import { readPackage } from '../src/interface/package.js';
import { filesIn, Release } from '../src/releases.js';
import { dumpDatabase, dumpFiles } from './dump.js';
import { makeData } from './make-data.js';
import { recordBin } from './record-interface.js';

/** JSON that breaks only the lines that would be long, which keeps it small and easy to search. */
function format(value: unknown, indent = ''): string {
  const line = JSON.stringify(value);
  if (line.length <= 1000 || typeof value !== 'object' || value === null) return line;
  const inner = `${indent} `;
  const isList = Array.isArray(value);
  const rows = Object.entries(value)
    .filter(([, item]) => item !== undefined)
    .map(([key, item]) => `${inner}${isList ? '' : `${JSON.stringify(key)}: `}${format(item, inner)}`);
  return `${isList ? '[' : '{'}\n${rows.join(',\n')}\n${indent}${isList ? ']' : '}'}`;
}

function save({ folder }: Release, name: string, text: string): void {
  fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
  fs.writeFileSync(path.join(folder, name), `${text.trimEnd()}\n`);
}

/** The answers come from restored copies, so they also prove that the dumps are whole. */
async function recordData(build: Build, release: Release, engine: (typeof ENGINES)[number]): Promise<void> {
  await withCleanup(async (cleanup) => {
    const postgres = engine === 'postgres' ? await startPostgres() : undefined;
    cleanup(() => postgres?.stop());
    const original = new Installation(await postgres?.createDatabase());
    await makeData(build, original);
    save(release, `${engine}/files.json`, original.withPlaceholders(format(dumpFiles(original))));
    for (const name of DATABASES)
      save(release, `${engine}/${name}.sql`, original.withPlaceholders(await dumpDatabase(original, name)));
    const read = async (): Promise<RecordedAnswers> =>
      useInstallation(build, await restore(release, await postgres?.createDatabase()));
    save(release, `${engine}/answers.json`, format(commonAnswers(await read(), await read())));
  });
}

function checkNeutral(release: Release, build: Build): void {
  const folders = [build.root, path.dirname(release.folder), path.dirname(scriptedAgentCommand()[1]!)];
  const traces = [...folders, `"${os.hostname()}"`];
  for (const file of filesIn(release.folder)) {
    const trace = traces.find((text) => release.text(file).includes(text));
    if (trace) throw new Error(`${file} would hold ${trace}. Give it a placeholder in installation.ts.`);
  }
}

/** Records the built checkout at `root` into a new folder, and gives the checksum to pin. */
export async function recordRelease(root: string, folder: string): Promise<string> {
  const build = new Build(root);
  const draft = new Release(temporaryFolder());
  for (const engine of ENGINES) await recordData(build, draft, engine);
  save(draft, 'package-exports.json', format(await readPackage(build)));
  for (const bin of Object.keys(build.packageJson.bin))
    save(draft, `interface/${bin}.json`, format(await recordBin(build, bin)));
  checkNeutral(draft, build);
  fs.cpSync(draft.folder, folder, { recursive: true, force: false, errorOnExist: true });
  return draft.checksum();
}
