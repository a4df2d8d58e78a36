// The pages that projects derive from their own schemas and tables, each in a `reference.ts`.
import fs from 'node:fs';
import path from 'node:path';
import { bundleScripts } from '../build/scripts.mjs';
import { page, prose, table } from './markdown.mjs';
import { inputTable } from './schema-tables.mjs';

/**
 * @typedef {object} Section
 * @property {string} heading
 * @property {string} [intro]
 * @property {import('./schema-tables.mjs').Schema} [schema]
 * @property {{headings: string[], rows: string[][]}} [table]
 *
 * @typedef {{file: string, title: string, sections: Section[]}} ReferencePage
 */

/** @param {Section} section */
const blocksOf = ({ heading, intro, schema, table: cells }) =>
  [
    `## ${heading}`,
    intro && prose(intro),
    schema && inputTable(schema, 'Field'),
    cells &&
      table(
        cells.headings,
        cells.rows.map((row) => row.map(prose)),
      ),
  ].flatMap((block) => block || []);

/**
 * @param {string} root
 * @returns {Promise<[file: string, text: string][]>}
 */
export async function projectPages(root) {
  const files = ['apps', 'libs', 'tools']
    .flatMap((parent) =>
      fs.readdirSync(path.join(root, parent)).map((name) => `${parent}/${name}/reference.ts`),
    )
    .filter((file) => fs.existsSync(path.join(root, file)));
  const load = await bundleScripts(root, files, path.join(root, '.nx/reference'));
  /** @type {ReferencePage[][]} */
  const pages = await Promise.all(files.map(async (file) => (await load(file)).default));
  return pages.flat().map(({ file, title, sections }) => [file, page(title, sections.flatMap(blocksOf))]);
}
