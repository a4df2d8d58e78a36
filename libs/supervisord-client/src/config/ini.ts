import { AppError } from '@quarterdeck/base';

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

/** Reads the dialect of Python's configparser, as supervisord sets it up. */
export function parseIni(text: string, file: string): Ini {
  const ini: Ini = new Map();
  let section: Map<string, IniValue> | undefined;
  let open: { value: IniValue; indent: number } | undefined;
  for (const [index, raw] of text.split('\n').entries()) {
    const line = index + 1;
    const content = raw.replace(/(^|\s)[;#].*/s, '').trim();
    if (!content) continue;
    const indent = raw.search(/\S/);
    if (open && indent > open.indent) {
      open.value.text = `${open.value.text}\n${content}`.trim();
      continue;
    }
    const heading = /^\[(.+)\]/.exec(content)?.[1]?.trim();
    if (heading) {
      section = ini.get(heading) ?? new Map<string, IniValue>();
      ini.set(heading, section);
      open = undefined;
      continue;
    }
    const separator = content.search(/[=:]/);
    if (separator < 1) throw lineError(file, line, 'expected [section] or key=value');
    if (!section) throw lineError(file, line, 'a setting stands before the first [section]');
    open = { value: { text: content.slice(separator + 1).trim(), line }, indent };
    section.set(content.slice(0, separator).trim().toLowerCase(), open.value);
  }
  return ini;
}
