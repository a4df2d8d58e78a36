// The help of every command that is not a tool. A tool's flags are its arguments, on its server's page.
import { askBin } from '../build/ask-bin.mjs';
import { page } from './markdown.mjs';

/** @param {string} help @param {string} heading */
const sectionOf = (help, heading) => new RegExp(`^${heading}:\\n(?:.+\\n?)*`, 'm').exec(help)?.[0] ?? '';

/**
 * @param {string} root
 * @param {string} bin
 * @param {string[]} words
 * @returns {Promise<string[]>} the blocks for this command and those under it
 */
async function blocksOf(root, bin, words) {
  const { stdout: help } = await askBin(root, bin, [...words, '--help']);
  const shown = help.replace(sectionOf(help, 'Global Options'), '').replace(/\n{3,}/g, '\n\n');
  const blocks = [
    `${words.length > 0 ? '###' : '##'} ${[bin, ...words].join(' ')}`,
    `\`\`\`text\n${shown.trim()}\n\`\`\``,
  ];
  for (const [name] of sectionOf(help, 'Commands').matchAll(/(?<=^ {2})\w[\w-]*/gm)) {
    if (name !== 'help') blocks.push(...(await blocksOf(root, bin, [...words, name])));
  }
  return blocks;
}

/** @param {string} root @param {string[]} bins */
export async function commandsPage(root, bins) {
  const blocks = await Promise.all(bins.map((bin) => blocksOf(root, bin, [])));
  return page('Commands', [
    "Each tool is a command too: its arguments, on its server's page, are its flags.",
    ...blocks.flat(),
  ]);
}
