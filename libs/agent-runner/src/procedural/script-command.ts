import fs from 'node:fs';
import path from 'node:path';
import type { JsonObject } from '@quarterdeck/coordinator-client';
import { decodeText, systemCode } from '@quarterdeck/mcp-core';
import { type Command, toCommand } from '../agents/command-line.js';
import { isExecutable } from '../processes/find-program.js';

const INTERPRETERS: Record<string, string> = {
  '.js': process.execPath,
  '.mjs': process.execPath,
  '.cjs': process.execPath,
  '.py': 'python3',
  '.sh': 'sh',
};

/** We read the `#!` line ourselves, so that it works without the execute bit and after a BOM or before a CR. */
export function scriptCommand(file: string): Command {
  const shebang = /^#!(.*\S)/.exec(beginningOf(file))?.[1];
  if (shebang) return [...toCommand(shebang), file];
  const interpreter = INTERPRETERS[path.extname(file).toLowerCase()];
  if (interpreter) return [interpreter, file];
  if (isExecutable(file)) return [file];
  throw new Error(`It is unclear how to run ${file}. Give it a #! line, or make it executable.`);
}

function beginningOf(file: string): string {
  let descriptor: number | undefined;
  try {
    descriptor = fs.openSync(file, 'r');
    const bytes = Buffer.alloc(512);
    return decodeText(bytes.subarray(0, fs.readSync(descriptor, bytes)));
  } catch (error) {
    throw new Error(
      `The script ${file} cannot be read on this runner (${systemCode(error)}). Scripts are not downloaded: put it at that path, or demand a runner that has it.`,
      { cause: error },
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
