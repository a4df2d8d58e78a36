import fs from 'node:fs';
import path from 'node:path';
import { AppError, type Environment, isRecord, readTextIfExists } from '@quarterdeck/base';
import { parse, type ParseError } from 'jsonc-parser';

type Json = Record<string, unknown>;

/** A folder and those above it, the root first. Agents look for a project's settings in each. */
export function foldersDownTo(folder: string): string[] {
  return path.dirname(folder) === folder ? [folder] : [...foldersDownTo(path.dirname(folder)), folder];
}

/** An agent may have put a pipe in the file's place, which would stall the whole runner. */
export function readSettings(file: string): string | undefined {
  return fs.existsSync(file) && fs.statSync(file).isFile() ? readTextIfExists(file) : undefined;
}

export function merged(base: unknown, added: Json): Json {
  const kept = isRecord(base) ? base : {};
  // Ours go last, since the last rule that matches wins in some agents.
  const others = Object.entries(kept).filter(([key]) => !Object.hasOwn(added, key));
  const ours = Object.entries(added).map(([key, value]) => [
    key,
    isRecord(value) ? merged(kept[key], value) : value,
  ]);
  return Object.fromEntries([...others, ...ours]) as Json;
}

/** The JSON settings that the user gave an agent in a variable. */
export function jsonIn(env: Environment, name: string): Json {
  const errors: ParseError[] = [];
  const value: unknown = parse(env[name]?.trim() || '{}', errors, { allowTrailingComma: true });
  if (errors.length === 0 && isRecord(value)) return value;
  throw new AppError('invalid_input', `The variable ${name} does not hold a JSON object.`, {
    hint: 'Correct or remove it.',
  });
}

/** That variable, with our settings added. */
export function withSettings(env: Environment, name: string, added: Json): Record<string, string> {
  return { [name]: JSON.stringify(merged(jsonIn(env, name), added)) };
}
