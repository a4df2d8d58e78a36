import { execFile } from 'node:child_process';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import { SetupError } from '../setup/commands.mjs';

/**
 * Runs a bin that sees none of the developer's settings, since those change what it prints.
 * @param {string} root
 * @param {string} bin
 * @param {string[]} args
 * @returns {Promise<{stdout: string, dotenv: string}>} with the empty settings file that it was given
 */
export async function askBin(root, bin, args) {
  const home = fs.mkdtempSync(path.join(os.tmpdir(), 'quarterdeck-'));
  const dotenv = path.join(home, 'empty.env');
  try {
    fs.writeFileSync(dotenv, '');
    const env = { HOME: home, QUARTERDECK_DOTENV: dotenv };
    const { stdout } = await promisify(execFile)(
      process.execPath,
      [path.join(root, 'dist', `${bin}.mjs`), ...args],
      { env },
    );
    return { stdout, dotenv };
  } catch (error) {
    throw new SetupError(
      `\`${bin} ${args.join(' ')}\` failed.\n${/** @type {{stderr?: string}} */ (error).stderr ?? ''}`,
    );
  } finally {
    fs.rmSync(home, { recursive: true, force: true });
  }
}
