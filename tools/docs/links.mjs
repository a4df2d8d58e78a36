import fs from 'node:fs';
import path from 'node:path';
import { filesUnder } from '../setup/files-under.mjs';

/** @param {string} file */
const withoutCodeBlocks = (file) => fs.readFileSync(file, 'utf8').replace(/^ *```[^]*?^ *```/gm, '');

/** The fragments that GitHub gives a page's headings. */
const anchorsOf = (/** @type {string} */ file) =>
  [...withoutCodeBlocks(file).matchAll(/(?<=^#+ ).*/gm)].map(([heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

/**
 * @param {string} root
 * @returns {string[]} a sentence for each link in the manual that leads to no file or heading
 */
export function brokenLinks(root) {
  const pages = ['README.md', ...filesUnder(root, 'docs')].filter((page) => page.endsWith('.md'));
  return pages.flatMap((page) => {
    const source = path.join(root, page);
    const links = [...withoutCodeBlocks(source).matchAll(/(?<=\]\()(?!\w+:)([^)#]*)#?([^)]*)/g)];
    return links
      .filter(([, file, anchor]) => {
        const target = file ? path.join(path.dirname(source), file) : source;
        return !fs.existsSync(target) || (anchor && !anchorsOf(target).includes(anchor));
      })
      .map(([link]) => `${page} links to ${link}, which does not exist.`);
  });
}
