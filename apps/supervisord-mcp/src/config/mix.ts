import type { IniSection } from '@quarterdeck/supervisord-client';
import { definitionsOf, differingGroups, plainName } from './definitions.js';
import { type ConfigFile, type ConfigFiles, sectionsIn } from './files.js';

interface Mix extends ConfigFiles {
  /** The files that hold other edits too, so that only the groups' sections were exchanged. */
  spliced: string[];
}

/** `base` with these groups as `source` has them. Undefined if that cannot be done without changing others. */
export function mix(base: ConfigFiles, source: ConfigFiles, groups: string[]): Mix | undefined {
  const [inBase, inSource] = [definitionsOf(base), definitionsOf(source)];
  const names = groups.flatMap((group) =>
    [inBase, inSource].flatMap((side) => side.get(group)?.sections.map(({ name }) => name) ?? []),
  );
  const isWanted = ({ name }: IniSection): boolean => names.includes(plainName(name));
  const restOf = (file: ConfigFile | undefined): string =>
    JSON.stringify(
      sectionsIn(file)
        .filter((section) => !isWanted(section))
        .map(({ name, values }) => [name, [...values].map(([key, { text }]) => [key, text])]),
    );

  const mixed: Mix = { main: base.main, patterns: base.patterns, files: [], spliced: [] };
  for (const path of new Set([...base.files, ...source.files].map((file) => file.path))) {
    const [ours, theirs] = [base, source].map(({ files }) => files.find((file) => file.path === path));
    let file = theirs;
    if (![ours, theirs].flatMap(sectionsIn).some(isWanted)) file = ours;
    // With another `[include]`, the daemon might not read a file that comes from the other side.
    else if (!ours && base.patterns.join() !== source.patterns.join()) return undefined;
    else if (restOf(ours) !== restOf(theirs)) {
      file = { ...(ours ?? theirs!), content: splice(ours, theirs, isWanted) };
      mixed.spliced.push(path);
    }
    if (file) mixed.files.push(file);
  }
  const result = definitionsOf(mixed);
  const isExact =
    differingGroups(result, inBase).every((group) => groups.includes(group)) &&
    !differingGroups(result, inSource).some((group) => groups.includes(group));
  return isExact ? mixed : undefined;
}

/** Latin-1 carries every byte through unchanged. */
const linesOf = (file: ConfigFile | undefined): string[] =>
  file?.content.toString('latin1').split(/(?<=\n|\r(?!\n))/) ?? [];

const endLine = (text: string): string => text.replace(/[^\r\n]$/, '$&\n');

function splice(
  ours: ConfigFile | undefined,
  theirs: ConfigFile | undefined,
  isWanted: (section: IniSection) => boolean,
): Buffer {
  const [lines, theirLines] = [linesOf(ours), linesOf(theirs)];
  const incoming = new Map<string, string>();
  for (const { name, firstLine, lastLine } of sectionsIn(theirs).filter(isWanted)) {
    const text = endLine(theirLines.slice(firstLine - 1, lastLine).join(''));
    incoming.set(name, (incoming.get(name) ?? '') + text);
  }
  for (const { name, firstLine, lastLine } of sectionsIn(ours).filter(isWanted)) {
    lines.fill('', firstLine - 1, lastLine);
    lines[firstLine - 1] = incoming.get(name) ?? '';
    incoming.delete(name);
  }
  const kept = lines.join('');
  return Buffer.from(incoming.size > 0 ? endLine(kept) + [...incoming.values()].join('') : kept, 'latin1');
}
