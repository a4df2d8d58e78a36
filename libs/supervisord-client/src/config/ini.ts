import os from 'node:os';
import path from 'node:path';
import { AppError, type Environment } from '@quarterdeck/base';

export interface IniValue {
  text: string;
  line: number;
}

/** Values by section, then by lower-case key. */
export type Ini = Map<string, Map<string, IniValue>>;

/** It never quotes the line, which may hold a password. */
export function lineError(file: string, line: number, problem: string): AppError {
  return new AppError('not_configured', `${file}, line ${line}: ${problem}.`, {
    hint: "Correct that line, or set SUPERVISORD_URL to the daemon's address.",
  });
}

/** One `[heading]` and its settings. The comments and empty lines after the last setting are not part of it. */
export interface IniSection {
  name: string;
  firstLine: number;
  lastLine: number;
  values: Map<string, IniValue>;
}

/** Reads the dialect of Python's configparser, as supervisord sets it up. A faulty line is passed over. */
export function sectionsOf(text: string, onFault?: (line: number, problem: string) => void): IniSection[] {
  const sections: IniSection[] = [];
  let open: { value: IniValue; indent: number } | undefined;
  for (const [index, raw] of text.split(/\r\n?|\n/).entries()) {
    const line = index + 1;
    const content = raw.replace(/(^|\s)[;#].*/s, '').trim();
    if (!content) continue;
    const indent = raw.search(/\S/);
    const continued = open && indent > open.indent ? open.value : undefined;
    const name = continued ? undefined : /^\[(.+)\]/.exec(content)?.[1]?.trim();
    if (name) {
      sections.push({ name, firstLine: line, lastLine: line, values: new Map() });
      open = undefined;
      continue;
    }
    const section = sections.at(-1);
    if (section) section.lastLine = line;
    const separator = content.search(/[=:]/);
    if (continued) continued.text = `${continued.text}\n${content}`.trim();
    else if (separator < 1) onFault?.(line, 'expected [section] or key=value');
    else if (!section) onFault?.(line, 'a setting stands before the first [section]');
    else {
      open = { value: { text: content.slice(separator + 1).trim(), line }, indent };
      section.values.set(content.slice(0, separator).trim().toLowerCase(), open.value);
    }
  }
  return sections;
}

/** Sections of one name are merged, and a faulty line is an error. */
export function parseIni(text: string, file: string): Ini {
  const ini: Ini = new Map();
  const sections = sectionsOf(text, (line, problem) => {
    throw lineError(file, line, problem);
  });
  for (const { name, values } of sections) ini.set(name, new Map([...(ini.get(name) ?? []), ...values]));
  return ini;
}

/** Replaces `%(here)s` and the other names that are known in every section. */
export function expand({ text, line }: IniValue, file: string, env: Environment): string {
  return text.replace(/%%|%\((\w+)\)s/g, (_, name?: string) => {
    if (!name) return '%';
    if (name === 'here') return path.dirname(path.resolve(file));
    if (name === 'host_node_name') return os.hostname();
    const value = name.startsWith('ENV_') ? env[name.slice('ENV_'.length)] : undefined;
    if (value === undefined)
      throw lineError(file, line, `%(${name})s has no value in this server's environment`);
    return value;
  });
}
