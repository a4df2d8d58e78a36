import type { Git, Setting } from '../git/git.js';

/** What commits and checkouts depend on. The rest may hold credentials, as a remote's address does. */
const SHOWN =
  /^(?:user\.(?:name|email)|core\.(?:repositoryformatversion|autocrlf|eol|filemode|ignorecase|symlinks)|extensions\.objectformat|merge\.conflictstyle|merge\..+\.driver|filter\..+\.(?:clean|smudge|process|required))$/;

const quoted = (text: string): string => `"${text.replace(/["\\]/g, '\\$&').replaceAll('\n', '\\n')}"`;

/** A git configuration file with those of the user's settings that a sandbox may see, and then `overrides`. */
export async function shownGitSettings(git: Git, overrides: Setting[] = []): Promise<string> {
  const entries = (await git.run('config', '--list', '-z')).split('\0');
  const identity = ['user.name\nQuarterdeck', 'user.email\nquarterdeck@localhost'];
  // Housekeeping in the background would be killed with the turn, and leave its locks.
  const settings = [...identity, 'gc.auto\n0', 'maintenance.auto\nfalse'];
  const shown = entries.filter((entry) => SHOWN.test(entry.split('\n')[0]!));
  return [...settings, ...shown, ...overrides.map((setting) => setting.join('\n'))]
    .map((entry) => {
      const [key = '', ...lines] = entry.split('\n');
      const [section, ...middle] = key.split('.');
      const name = middle.pop();
      const heading = middle.length > 0 ? `${section} ${quoted(middle.join('.'))}` : section;
      return `[${heading}]\n\t${name} = ${lines.length > 0 ? quoted(lines.join('\n')) : 'true'}\n`;
    })
    .join('');
}
