import fs from 'node:fs';
import path from 'node:path';
import { AppError, decodeText, isExecutable, systemCode } from '@quarterdeck/base';
import type { JsonObject } from '@quarterdeck/coordinator-protocol';
import { type Command, toCommand } from '../agents/command-line.js';

export const INTERPRETERS: Record<string, string> = {
  '.js': process.execPath,
  '.mjs': process.execPath,
  '.cjs': process.execPath,
  '.py': 'python3',
  '.sh': 'sh',
};

const SHELL = /(^|\/)(ba|da|k|z)?sh$/;

/** We read the `#!` line ourselves, so that it works without the execute bit and before a CR. */
export function scriptCommand(file: string): Command {
  const beginning = beginningOf(file);
  // The file may be a binary, and its beginning may end inside a character.
  const text = new TextDecoder().decode(beginning).replace(/\r\n?/g, '\n');
  const shebang = /^#!(.*\S)/.exec(text)?.[1];
  const byExtension = INTERPRETERS[path.extname(file).toLowerCase()];
  const interpreter: Command | undefined = shebang
    ? toCommand(shebang)
    : byExtension
      ? [byExtension]
      : undefined;
  if (!interpreter) {
    if (isExecutable(file)) return [file];
    throw new AppError('not_configured', `It is unclear how to run ${file}.`, {
      hint: 'Give it a #! line, or make it executable.',
    });
  }
  // Shells choke on a BOM or CR, so they get such a script's text instead, with its path as $0.
  if (text !== beginning.toString() && interpreter.some((word) => SHELL.test(word)))
    return [...interpreter, '-c', decodeText(fs.readFileSync(file), file), file];
  return [...interpreter, file];
}

function beginningOf(file: string): Buffer {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, 'r');
    const bytes = Buffer.alloc(512);
    return bytes.subarray(0, fs.readSync(descriptor, bytes));
  } catch (error) {
    throw new AppError(
      'not_configured',
      `The script ${file} cannot be read on this runner (${systemCode(error)}).`,
      {
        hint: 'Scripts are not downloaded: put it at that path, or demand a runner that has it.',
        cause: error,
      },
    );
  } finally {
    if (descriptor !== undefined) fs.closeSync(descriptor);
  }
}

/** `--key value`; true is a bare flag, false and null are nothing, and a list is joined by commas. */
export function toArguments(parameters: JsonObject): string[] {
  const toText = (value: unknown): string => (typeof value === 'string' ? value : JSON.stringify(value));
  return Object.entries(parameters).flatMap(([key, value]) => {
    if (value === false || value === null) return [];
    if (value === true) return [`--${key}`];
    return [`--${key}`, Array.isArray(value) ? value.map(toText).join(',') : toText(value)];
  });
}
