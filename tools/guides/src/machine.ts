import fs from 'node:fs';
import path from 'node:path';
import { packageInfo } from '@quarterdeck/base';
import { cleanEnvironment, temporaryFolder } from '@quarterdeck/testing';

/** What a reader has: a clone, the installed commands and a name in git. */
export interface Machine {
  clone: string;
  env: Record<string, string>;
  /** Puts the folders that a page shows in place of this machine's. */
  toShown(output: string): string;
  toReal(command: string): string;
}

/** A zone in which it is about noon, so that "today" stays one day while a guide runs. */
function zoneAtNoon(): string {
  const hoursBehind = new Date().getUTCHours() - 12;
  return `Etc/GMT${hoursBehind < 0 ? '' : '+'}${hoursBehind}`;
}

export function newMachine(): Machine {
  const { root } = packageInfo();
  const [home, temporary, bins] = [temporaryFolder(), temporaryFolder(), temporaryFolder()];
  const clone = path.join(home, 'quarterdeck');
  fs.mkdirSync(clone);
  for (const name of ['dist', 'examples']) fs.symlinkSync(path.join(root, name), path.join(clone, name));
  const { bin } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8')) as {
    bin: Record<string, string>;
  };
  for (const [name, file] of Object.entries(bin))
    fs.symlinkSync(path.join(root, file), path.join(bins, name));
  fs.writeFileSync(path.join(home, '.gitconfig'), '[user]\nname = dev\nemail = dev@example.com\n');
  const env = cleanEnvironment({
    PATH: [bins, process.env.PATH].join(path.delimiter),
    HOME: home,
    TMPDIR: temporary,
    TZ: zoneAtNoon(),
    TERM: 'dumb',
    NO_COLOR: '1',
    GIT_PAGER: 'cat',
    GIT_CONFIG_NOSYSTEM: '1',
  });
  // It would outrank the settings file that a guide names.
  delete env.QUARTERDECK_HOME;
  return {
    clone,
    env,
    toShown: (output) => output.replaceAll(home, '/home/you').replaceAll(temporary, '/tmp'),
    toReal: (command) => command.replaceAll('/tmp/', `${temporary}/`),
  };
}
