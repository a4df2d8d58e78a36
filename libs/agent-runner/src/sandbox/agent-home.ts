import fs from 'node:fs';
import path from 'node:path';
import { AppError, decodeText, expandPath, isRecord } from '@quarterdeck/base';
import type { Preset } from '../presets/preset.js';
import { makeFolderInside } from './paths.js';

/** The user's own MCP servers are never used in a run, and their entries hold tokens. */
async function withoutServers(file: string, key: string): Promise<string> {
  const text = decodeText(fs.readFileSync(file), file);
  const format = file.endsWith('.toml')
    ? await import('smol-toml')
    : { parse: (await import('../jsonc.js')).parseJsonc, stringify: JSON.stringify };
  try {
    const settings: unknown = format.parse(text);
    const { [key]: _servers, ...others } = isRecord(settings) ? settings : {};
    return format.stringify(others);
  } catch (cause) {
    // The parser's message quotes the file, which may hold a key.
    throw new AppError('invalid_input', `The agent's settings in ${file} cannot be read.`, {
      hint: 'Correct the file.',
      cause,
    });
  }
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
  for (const { folder, variable, below = '', files, serversKey } of state) {
    const moved = variable && env[variable];
    const source = expandPath(moved ? path.join(moved, below) : `~/${folder}`, env);
    for (const name of files) {
      const [from, to] = [path.join(source, name), path.join(home, folder, name)];
      const original = fs.statSync(from, { throwIfNoEntry: false });
      if (!original?.isFile()) continue;
      makeFolderInside(home, path.dirname(to));
      if ((fs.lstatSync(to, { throwIfNoEntry: false })?.mtimeMs ?? 0) >= original.mtimeMs) continue;
      const content = serversKey ? await withoutServers(from, serversKey) : fs.readFileSync(from);
      fs.rmSync(to, { force: true, recursive: true });
      fs.writeFileSync(to, content, { mode: 0o600, flag: 'wx' });
    }
  }
}
