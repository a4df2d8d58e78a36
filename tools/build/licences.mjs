import fs from 'node:fs';
import path from 'node:path';

/**
 * The licence and notice files of every package in a bundle.
 * @param {string} root
 * @param {string[]} inputs the bundled files, relative to `root`
 */
export function licencesOf(root, inputs) {
  const folders = new Set(
    inputs.flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []),
  );
  const sections = [...folders].sort().map((relative) => {
    const folder = path.resolve(root, relative);
    const { name, version, license, author } = JSON.parse(
      fs.readFileSync(path.join(folder, 'package.json'), 'utf8'),
    );
    const texts = fs
      .readdirSync(folder, { withFileTypes: true })
      .filter((entry) => entry.isFile() && /^(licen[cs]e|notice|copying)/i.test(entry.name))
      .map((entry) => fs.readFileSync(path.join(folder, entry.name), 'utf8').trim());
    const readme = path.join(folder, 'README.md');
    const inReadme =
      fs.existsSync(readme) && /^#+ licen[cs]e\b[^]*/im.exec(fs.readFileSync(readme, 'utf8'))?.[0];
    if (texts.length === 0 && inReadme) texts.push(inReadme.replace(/^.*/, '').trim());
    if (texts.length === 0 && !license)
      throw new Error(`${name} names no licence, so it may not be bundled.`);
    const byline = author ? `, by ${author.name ?? author}` : '';
    return [
      `## ${name} ${version}`,
      ...(texts.length > 0 ? texts : [`${license}${byline}. The package has no licence file.`]),
    ].join('\n\n');
  });
  return `${['# Licences of the bundled packages', ...sections].join('\n\n')}\n`;
}
