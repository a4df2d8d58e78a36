import fs from 'node:fs/promises';
import path from 'node:path';
import { countOf, decodeText, isRecord, parseJson } from '@quarterdeck/base';
import type { SessionResult } from '@quarterdeck/coordinator-protocol';
import type { TurnContext } from '../executor.js';
import { readUnlinked } from '../sandbox/paths.js';
import { runProgram } from './run-program.js';

/** @limit The files that `project-summary` counts outside a repository. The count is then marked as partial. */
const MAX_FILES = 50_000;
const MAX_READ_BYTES = 1024 * 1024;
const MAX_LISTED = 20;
const UNSEARCHED = /^(\..*|node_modules|vendor|dist|build|target|venv|__pycache__)$/;
const MANIFEST =
  /^(package\.json|pyproject\.toml|requirements\.txt|Cargo\.toml|go\.mod|pom\.xml|build\.gradle(\.kts)?|Gemfile|composer\.json|CMakeLists\.txt|Makefile|Dockerfile)$/;

type Opener = typeof readUnlinked;

/** What one wants to know on entering a project: its purpose, shape, commands and state in git. */
export async function summarizeProject(turn: TurnContext): Promise<SessionResult> {
  // The runner reads these files itself, while a sandboxed parent may be changing them.
  const open: Opener = turn.sandbox ? readUnlinked : (file, read) => read(file);
  const git = async (...args: string[]): Promise<string | undefined> => {
    // A repository's own configuration could otherwise name a program for git to start.
    const safely = ['--no-optional-locks', '-c', 'core.fsmonitor=false', '-c', 'log.showSignature=false'];
    const ran = await runProgram(turn, ['git', ...safely, ...args], 64 * MAX_READ_BYTES).catch(
      () => undefined,
    );
    return ran?.status === 0 ? ran.stdout : undefined;
  };
  const [listed, branch, status, log, entries] = await Promise.all([
    git('ls-files', '-z', '--cached', '--others', '--exclude-standard'),
    git('branch', '--show-current'),
    git('status', '--porcelain', '-z', '--no-renames', '.'),
    git('log', '-5', '--format=%h %as %s', '--', '.'),
    open(turn.cwd, (folder) => fs.readdir(folder)),
  ]);
  const files = listed ? split(listed, '\0') : await walk(turn.cwd, open, turn.signal);
  const changes = split(status, '\0').map((line) => line.slice(3));
  const notUtf8: string[] = [];
  const read = async (name = ''): Promise<string> => {
    const bytes = await readSmall(path.join(turn.cwd, name), open);
    try {
      return decodeText(bytes, name);
    } catch {
      // Names and commands are nearly always ASCII, so the file is still worth reading.
      notUtf8.push(name);
      return bytes.toString().replace(/\r\n?/g, '\n');
    }
  };
  const manifest = parseJson(await read('package.json'));
  const { name, description, scripts } = isRecord(manifest) ? manifest : {};
  const readme = await read(entries.find((entry) => /^readme(\.(md|rst|txt))?$/i.test(entry)));

  const data = {
    name: typeof name === 'string' ? name : path.basename(turn.cwd),
    path: turn.cwd,
    description: turn.redactor.mask(typeof description === 'string' ? description : firstParagraph(readme), {
      maxLength: 500,
    }),
    file_count: files.length,
    file_count_is_partial: !listed && files.length >= MAX_FILES,
    file_types: commonest(files.map((file) => path.extname(file).toLowerCase())),
    folders: commonest(files.map((file) => file.slice(0, file.indexOf('/') + 1))),
    manifests: entries.filter((entry) => MANIFEST.test(entry)),
    commands: [
      ...Object.keys(isRecord(scripts) ? scripts : {}).map((script) => `npm run ${script}`),
      ...[...(await read('Makefile')).matchAll(/^(\w[\w-]*):(?!=)/gm)].map(([, target]) => `make ${target}`),
    ],
    ...(notUtf8.length > 0 && { not_utf8_files: notUtf8 }),
    git:
      branch === undefined
        ? null
        : {
            branch: branch.trim() || null,
            changed_count: changes.length,
            changed_files: changes.slice(0, MAX_LISTED),
            recent_commits: split(log, '\n').map((line) => turn.redactor.mask(line, { maxLength: 200 })),
          },
  };
  const line = (label: string, items: string[]): string =>
    items.join(', ') && `${label}: ${items.join(', ')}`;
  const counted = (counts: Record<string, number>): string[] =>
    Object.entries(counts).map(([key, count]) => `${key} (${count})`);
  const text = [
    `${data.name}: ${data.file_count_is_partial ? 'at least ' : ''}${countOf(files.length, 'file')} in ${data.path}`,
    data.description,
    line('Commonest types', counted(data.file_types)),
    line('Largest folders', counted(data.folders)),
    line('Manifests', data.manifests),
    line('Commands', data.commands),
    line('Not UTF-8, so some characters show as \ufffd', notUtf8),
    data.git
      ? `Git: ${data.git.branch ?? 'detached HEAD'}, ${countOf(changes.length, 'uncommitted change')}`
      : 'Git: no repository was found',
    ...(data.git?.recent_commits ?? []).map((commit) => `  ${commit}`),
  ];
  return { result_text: text.filter(Boolean).join('\n'), result_data: data };
}

function split(text: string | undefined, separator: string): string[] {
  return (text ?? '').split(separator).filter(Boolean);
}

async function walk(root: string, open: Opener, signal: AbortSignal): Promise<string[]> {
  const files: string[] = [];
  const folders = [''];
  for (const folder of folders) {
    signal.throwIfAborted();
    if (files.length >= MAX_FILES) break;
    const entries = open(path.join(root, folder), (opened) => fs.readdir(opened, { withFileTypes: true }));
    for (const entry of await entries.catch(() => [])) {
      if (!entry.isDirectory()) files.push(folder + entry.name);
      else if (!UNSEARCHED.test(entry.name)) folders.push(`${folder}${entry.name}/`);
    }
  }
  return files;
}

/** Returns no bytes for a link, which may lead out of the project, and for a file that is missing or large. */
async function readSmall(file: string, open: Opener): Promise<Buffer> {
  try {
    if (!(await fs.lstat(file)).isFile()) return Buffer.alloc(0);
    return await open(file, async (opened) => {
      const found = await fs.stat(opened);
      return found.isFile() && found.size <= MAX_READ_BYTES ? fs.readFile(opened) : Buffer.alloc(0);
    });
  } catch {
    return Buffer.alloc(0);
  }
}

function firstParagraph(readme: string): string {
  const paragraphs = readme.replace(/^(#.*|.*\n[=-]{3,} *)$/gm, '').split(/\n\s*\n/);
  return (paragraphs.find((text) => /^\s*\**\p{L}/u.test(text)) ?? '').replace(/\s+/g, ' ').trim();
}

function commonest(keys: string[]): Record<string, number> {
  const counts = new Map<string, number>();
  for (const key of keys) if (key) counts.set(key, (counts.get(key) ?? 0) + 1);
  return Object.fromEntries([...counts].sort((a, b) => b[1] - a[1]).slice(0, MAX_LISTED / 2));
}
