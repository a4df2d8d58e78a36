import fs from 'node:fs';
import path from 'node:path';
import { binName } from '../build/bundle.mjs';
import { run } from '../setup/commands.mjs';
import { askBin } from '../build/ask-bin.mjs';
import { commandsPage } from './commands-page.mjs';
import { limitsPage } from './limits-page.mjs';
import { GENERATED_NOTE } from './markdown.mjs';
import { projectPages } from './project-pages.mjs';
import { serverPage } from './server-page.mjs';

/**
 * @param {string} root
 * @param {string} file
 */
const appsWith = (root, file) =>
  fs.readdirSync(path.join(root, 'apps')).filter((app) => fs.existsSync(path.join(root, 'apps', app, file)));

/**
 * Runs each app's contract suite, which rewrites its snapshots unless this is a check.
 * @param {string} root
 * @param {{check: boolean}} options
 * @returns {Promise<string[]>} the apps whose suite failed
 */
export async function refreshSnapshots(root, { check }) {
  const suite = 'test/contract.test.ts';
  const failed = [];
  for (const app of appsWith(root, suite)) {
    const { ok } = await run(
      path.join(root, 'node_modules/.bin/vitest'),
      ['run', suite, '--reporter=dot', `--update=${check ? 'none' : 'all'}`],
      { cwd: path.join(root, 'apps', app) },
    );
    if (!ok) failed.push(app);
  }
  return failed;
}

/**
 * @param {string} root
 * @returns {Promise<Map<string, string>>} the text of each page, by its file's name
 */
async function referencePages(root) {
  const bins = appsWith(root, 'src/main.ts').map(binName);
  const pages = new Map([
    ['commands.md', await commandsPage(root, bins)],
    ['limits.md', limitsPage(root)],
    ...(await projectPages(root)),
  ]);
  for (const bin of bins.filter((name) => name !== 'quarterdeck')) {
    const { stdout } = await askBin(root, bin, ['--manifest']);
    pages.set(`${bin}.md`, serverPage(JSON.parse(stdout)));
  }
  return pages;
}

/**
 * Brings docs/reference in line with the built bins and the source, unless this is a check.
 * @param {string} root
 * @param {{check: boolean}} options
 * @returns {Promise<string[]>} the pages that were missing, outdated or left over
 */
export async function refreshReference(root, { check }) {
  const folder = path.join(root, 'docs/reference');
  const wanted = await referencePages(root);

  const present = fs.existsSync(folder) ? fs.readdirSync(folder).filter((name) => name.endsWith('.md')) : [];
  const drifted = [];
  for (const page of new Set([...wanted.keys(), ...present])) {
    const file = path.join(folder, page);
    const current = present.includes(page) ? fs.readFileSync(file, 'utf8').replaceAll('\r\n', '\n') : '';
    const text = wanted.get(page);
    const isHandWritten = text === undefined && !current.startsWith(GENERATED_NOTE);
    if (current === text || isHandWritten) continue;
    drifted.push(path.relative(root, file));
    if (check) continue;
    fs.mkdirSync(folder, { recursive: true });
    if (text === undefined) fs.rmSync(file);
    else fs.writeFileSync(file, text);
  }
  return drifted;
}
