// Puts a version of the config files on disk: all of it, or nothing.
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import {
  AppError,
  checkRegularFile,
  isAppError,
  makeFolder,
  systemCode,
  writeTargetOf,
} from '@quarterdeck/base';
import { matchesName } from '@quarterdeck/supervisord-client';
import { type ConfigFile, type ConfigFiles, linkOf, pathsOf, readFile } from './files.js';

export interface RestoredFile {
  file: string;
  action: 'restored' | 'set_aside';
  /** Where the version that was there is now. */
  kept_as?: string;
}

/** One name in a folder, and what it is to hold. With neither a link nor content it goes. */
interface Step {
  file: string;
  link?: string;
  source?: ConfigFile;
}

const exists = (file: string): boolean => fs.lstatSync(file, { throwIfNoEntry: false }) !== undefined;

/** `patterns` are those of every `[include]` that may come to be read. */
export function restoreFiles(
  version: ConfigFiles,
  patterns: string[],
): { files: RestoredFile[]; undo: () => void } {
  const staged: (RestoredFile & { draft?: string; isDone?: boolean })[] = [];
  // Renaming needs no room on the disk.
  const undo = (): void => {
    for (const { file, kept_as, draft, isDone } of staged.toReversed()) {
      if (isDone && kept_as) fs.renameSync(kept_as, file);
      else if (isDone) fs.rmSync(file);
      else for (const extra of [draft, kept_as]) if (extra && exists(extra)) fs.rmSync(extra);
    }
  };
  let current = version.main;
  try {
    for (const { file, link, source } of stepsFor(version)) {
      const folder = path.dirname((current = file));
      const draft = link || source ? path.join(folder, `.${randomBytes(6).toString('hex')}.tmp`) : undefined;
      const step: (typeof staged)[number] = { file, action: draft ? 'restored' : 'set_aside', draft };
      staged.push(step);
      makeFolder(folder);
      const [presentLink, present] = [linkOf(file), readFile(file)];
      if (!presentLink) checkRegularFile(file);
      if (link) fs.symlinkSync(link, draft!);
      else if (source)
        writeNew(draft!, { ...((!presentLink && present) || source), content: source.content });
      if (!exists(file)) continue;
      const name = freeName(file, patterns);
      if (!presentLink && !present) fs.accessSync(file, fs.constants.R_OK);
      step.kept_as = name;
      if (presentLink) fs.symlinkSync(presentLink, name);
      else writeNew(name, present!);
    }
    for (const step of staged) {
      current = step.file;
      if (step.draft) fs.renameSync(step.draft, step.file);
      else fs.rmSync(step.file);
      step.isDone = true;
    }
  } catch (error) {
    undo();
    if (isAppError(error) || !systemCode(error)) throw error;
    throw new AppError(
      'not_configured',
      `${current} cannot be replaced (${systemCode(error)}). No file was changed.`,
      {
        hint: "Run as root or as the file's owner, with its folder writable and room on the disk. Then call again.",
        cause: error,
      },
    );
  }
  return { files: staged.map(({ file, action, kept_as }) => ({ file, action, kept_as })), undo };
}

function stepsFor(version: ConfigFiles): Step[] {
  const steps = new Map<string, Step>();
  for (const source of version.files) {
    const { path: file, link } = source;
    if (link && linkOf(file) !== link) steps.set(file, { file, link });
    const target = link ? writeTargetOf(path.resolve(writeTargetOf(path.dirname(file)), link)) : file;
    if (linkOf(target) || !readFile(target)?.content.equals(source.content))
      steps.set(target, { file: target, source });
  }
  for (const file of pathsOf(version))
    if (!version.files.some((kept) => kept.path === file) && readFile(file)) steps.set(file, { file });
  return [...steps.values()];
}

function writeNew(file: string, { content, mode, uid, gid }: ConfigFile): void {
  fs.writeFileSync(file, content, { mode: 0o600, flag: 'wx', flush: true });
  const made = fs.statSync(file);
  if (made.uid !== uid || made.gid !== gid) fs.chownSync(file, uid, gid);
  fs.chmodSync(file, mode);
}

/** A name beside the file that is not taken. `conf.d/*` does not match a hidden one. */
function freeName(file: string, patterns: string[]): string {
  const time = new Date().toISOString().replace(/[-:]|\.\d+/g, '');
  for (let count = 1; ; count++) {
    const plain = `${path.basename(file)}.bad-${time}${count > 1 ? `-${count}` : ''}`;
    const name = [`.${plain}`, plain].find(
      (candidate) => !patterns.some((pattern) => matchesName(candidate, path.basename(pattern))),
    );
    if (!name) {
      throw new AppError('conflict', `[include] would read any copy beside ${file}. No file was changed.`, {
        hint: 'Narrow its pattern, for example to *.conf.',
      });
    }
    if (!exists(path.join(path.dirname(file), name))) return path.join(path.dirname(file), name);
  }
}
