import path from 'node:path';
import { isExecutable, isRecord } from '@quarterdeck/base';
import type { JsonObject } from '@quarterdeck/coordinator-protocol';
import type * as z from 'zod';
import { BrokenFile, readBeginning, requireJson, statOf } from './files.js';
import { ScriptFile } from './formats.js';

type Script = z.output<typeof ScriptFile> & { name: string; file: string };

/** A script as an agent runs it in its own shell. */
export interface ScriptTool {
  file: string;
  /** The command line without arguments. */
  command: string;
  /** What the agent is told. */
  usage: string;
}

const INTERPRETERS: Record<string, string> = {
  '.js': 'node',
  '.mjs': 'node',
  '.cjs': 'node',
  '.py': 'python3',
  '.sh': 'sh',
};
const SHELL = /(^|\/)(ba|da|k|z)?sh$/;

export function readScript(folder: string): Script {
  const script = requireJson(path.join(folder, 'script.json'), ScriptFile);
  const file = path.resolve(folder, script.script_file);
  if (!statOf(file)?.isFile())
    throw new BrokenFile(file, 'The script_file that script.json names does not exist.');
  return { ...script, name: path.basename(folder), file };
}

export function scriptTool({ name, description, file, parameters_schema: schema }: Script): ScriptTool {
  const command = [...interpreterOf(file), file].map((word) => quoted(word, file)).join(' ');
  const options = optionsOf(schema ?? {});
  const usage = [
    `## Script: ${name}`,
    description,
    'You may run it with your shell tool, in the project folder. Begin the command exactly like this:',
    `\`\`\`sh\n${command}\n\`\`\``,
    options.length > 0 && `Its arguments:\n${options.join('\n')}`,
  ];
  return { file, command, usage: usage.filter(Boolean).join('\n\n') };
}

/** The `#!` line is spelt out, so that the script needs no execute bit. */
function interpreterOf(file: string): string[] {
  const beginning = readBeginning(file);
  const shebang = /^\ufeff?#![ \t]*(?:\S*\/env[ \t]+(?:-S[ \t]*)?)?(.*\S)/.exec(beginning)?.[1];
  const words = (shebang ?? INTERPRETERS[path.extname(file).toLowerCase()])?.split(/\s+/) ?? [];
  if (words.length === 0 && !isExecutable(file))
    throw new BrokenFile(file, 'It is unclear how to run it. Give it a #! line, or make it executable.');
  if (words.some((word) => SHELL.test(word)) && /^\ufeff|\r/.test(beginning))
    throw new BrokenFile(
      file,
      'A shell cannot read it. Save it with LF line endings and no byte order mark.',
    );
  return words;
}

/** Only in forms that a command rule reads as plain words. */
function quoted(word: string, file: string): string {
  if (/^[\w@%+=:,./-]+$/.test(word)) return word;
  if (!/['\\\p{C}]|\$\{/u.test(word)) return `'${word}'`;
  if (!/["\\$`!\p{C}]/u.test(word)) return `"${word}"`;
  throw new BrokenFile(file, 'Its path or #! line cannot be quoted for a shell. Use plainer characters.');
}

/** As a procedural agent gets them: true is a bare flag, and a list is joined with commas. */
function optionsOf({ properties, required }: JsonObject): string[] {
  const needed: unknown[] = Array.isArray(required) ? required : [];
  const described = isRecord(properties) ? properties : {};
  const names = new Set([...Object.keys(described), ...needed.map(String)]);
  return [...names].map((name) => {
    const property = described[name];
    const { type, description, ...rest } = isRecord(property) ? property : {};
    const value = type === 'boolean' ? '' : type === 'array' ? ' A,B' : ' VALUE';
    const facts = [
      needed.includes(name) ? 'required' : 'optional',
      typeof type === 'string' && type,
      Object.keys(rest).length > 0 && JSON.stringify(rest),
    ];
    const meaning = typeof description === 'string' ? `: ${description}` : '';
    return `- \`--${name}${value}\` (${facts.filter(Boolean).join(', ')})${meaning}`;
  });
}
