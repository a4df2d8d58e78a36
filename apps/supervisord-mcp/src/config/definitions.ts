// What config files say of each group.
import path from 'node:path';
import { type ConfigFiles, hashOf, sectionsIn } from './files.js';

export interface Section {
  /** Such as `program:web`. */
  name: string;
  /** Where its first heading stands. */
  file: string;
  line: number;
  values: Map<string, string>;
}

export interface Definition {
  sections: Section[];
  /** By `section key`. The environment that all groups inherit is among them. */
  settings: Record<string, string>;
  /** The same for the same settings, in whatever order and file they are written. */
  hash: string;
}

export type Definitions = Map<string, Definition>;

/** The daemon allows spaces after the colon. */
export const plainName = (section: string): string => section.replace(/:\s+/, ':');

/** Sections of one name are merged, and a later value wins. */
function mergedSections({ files }: Pick<ConfigFiles, 'files'>): Map<string, Section> {
  const merged = new Map<string, Section>();
  for (const file of files) {
    for (const { name: written, firstLine, values } of sectionsIn(file)) {
      const name = plainName(written);
      const section = merged.get(name) ?? { name, file: file.path, line: firstLine, values: new Map() };
      merged.set(name, section);
      for (const [key, { text }] of values)
        section.values.set(key, text.split('%(here)s').join(path.dirname(file.path)));
    }
  }
  const defaults = merged.get('DEFAULT')?.values ?? [];
  for (const section of merged.values()) section.values = new Map([...defaults, ...section.values]);
  return merged;
}

export function definitionsOf(version: Pick<ConfigFiles, 'files'>): Definitions {
  const all = mergedSections(version);
  const membersOf = ({ name, values }: Section): Section[] =>
    (name.startsWith('group:') ? (values.get('programs') ?? '').split(',') : []).flatMap(
      (member) => all.get(`program:${member.trim()}`) ?? all.get(`fcgi-program:${member.trim()}`) ?? [],
    );
  const grouped = new Set([...all.values()].flatMap(membersOf));
  const inherited = all.get('supervisord')?.values.get('environment');
  const definitions: Definitions = new Map();
  for (const section of all.values()) {
    const group = /^(?:group|program|fcgi-program|eventlistener):(.+)/.exec(section.name)?.[1];
    if (!group || grouped.has(section)) continue;
    const sections = [...(definitions.get(group)?.sections ?? []), section, ...membersOf(section)];
    const entries = sections.flatMap(({ name, values }) =>
      [...values].map(([key, text]): [string, string] => [`${name} ${key}`, text]),
    );
    if (inherited) entries.push(['supervisord environment', inherited]);
    const hash = hashOf(JSON.stringify([group, entries.toSorted()]));
    definitions.set(group, { sections, settings: Object.fromEntries(entries), hash });
  }
  return definitions;
}

/** The groups that only one side has, or that the two define differently. */
export function differingGroups(one: Definitions, other: Definitions): string[] {
  return [...new Set([...one.keys(), ...other.keys()])].filter(
    (group) => one.get(group)?.hash !== other.get(group)?.hash,
  );
}
