import fs from 'node:fs';
import path from 'node:path';
import { AppError, expandPath, isRecord } from '@quarterdeck/base';
import { merged, readSettings } from '../presets/agent-settings.js';
import type { Preset, StateFolder } from '../presets/preset.js';
import { makeFolderInside } from './paths.js';

/** The user's own MCP servers are never used in a run, and their entries hold tokens. */
async function settingsFrom(file: string, { serversKey = '', overrides = {} }: StateFolder): Promise<string> {
  const text = readSettings(file);
  const format = file.endsWith('.toml')
    ? await import('smol-toml')
    : { parse: (await import('@quarterdeck/base/jsonc')).parseJsonc, stringify: JSON.stringify };
  try {
    const settings: unknown = text === undefined ? {} : format.parse(text);
    const { [serversKey]: _servers, ...others } = isRecord(settings) ? settings : {};
    return format.stringify(merged(others, overrides));
  } catch (cause) {
    // The parser's message quotes the file, which may hold a key.
    throw new AppError('invalid_input', `The agent's settings in ${file} cannot be read.`, {
      hint: 'Correct the file.',
      cause,
    });
  }
}

/** The agent may have left a link in its place. */
function replaceFile(file: string, content: string | Buffer): void {
  fs.rmSync(file, { force: true, recursive: true });
  fs.writeFileSync(file, content, { mode: 0o600, flag: 'wx' });
}

/**
 * Copies an agent's settings and login into its sandbox's home folder, where the user's are newer.
 * Nothing of that session may be running.
 * @param env What the agent would get outside a sandbox.
 */
export async function furnishHome(
  home: string,
  { state }: Preset,
  env: Record<string, string>,
): Promise<void> {
  for (const each of state) {
    const { folder, variable, below = '', files, serversKey, overrides, readOnlyWith = [] } = each;
    const moved = variable && env[variable];
    const source = expandPath(moved ? path.join(moved, below) : `~/${folder}`, env);
    makeFolderInside(home, path.join(home, folder));
    for (const name of readOnlyWith) replaceFile(path.join(home, folder, name), '');
    for (const name of files) {
      const [from, to] = [path.join(source, name), path.join(home, folder, name)];
      const original = fs.statSync(from, { throwIfNoEntry: false });
      if (!original?.isFile() && !overrides) continue;
      const copy = fs.lstatSync(to, { throwIfNoEntry: false });
      if (copy && copy.mtimeMs >= (original?.mtimeMs ?? 0)) continue;
      replaceFile(to, serversKey || overrides ? await settingsFrom(from, each) : fs.readFileSync(from));
    }
  }
}
