// A sandbox begins with an empty root, and sees only what is mounted. The deepest mount decides.
import fs from 'node:fs';
import path from 'node:path';
import { AppError } from '@quarterdeck/base';
import { type Machine, userHomesOf } from './machine.js';
import { contains, isLink, realPathOf, stepsDown } from './paths.js';

/** `path` is a real path, and the same inside as outside unless `from` names another source. */
export type Mount =
  | { kind: 'read' | 'write'; path: string; from?: string }
  /** The sandbox's own temporary folder. Without `from` it lasts as long as the process. */
  | { kind: 'scratch'; path: string; from?: string }
  /** An empty folder or an unreadable file in its place. */
  | { kind: 'hide'; path: string }
  | { kind: 'link'; path: string; target: string };

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/etc', '/opt', '/sys', '/nix/store'];
/** Of two mounts at one path, the later kind wins. */
const RANK: Mount['kind'][] = ['link', 'scratch', 'write', 'read', 'hide'];
const MAX_LINKS = 40;

/** These hold other programs' sockets, devices and variables. */
export const coversPrivateFolder = (folder: string): boolean =>
  ['/tmp', '/var/tmp', '/run', '/dev', '/proc'].some((other) => contains(folder, other));

export const isSystemFolder = (folder: string): boolean =>
  coversPrivateFolder(folder) || SYSTEM.some((system) => contains(folder, system));

/**
 * Where a path leads, and the links that a sandbox needs to get there. Undefined if it leads nowhere, or
 * through one of the `untrusted` folders, whose links an agent may have made.
 */
export function follow(file: string, untrusted: string[] = []): { real: string; links: Mount[] } | undefined {
  const links: Mount[] = [];
  const names = file.split('/');
  let real = '/';
  for (let name = names.shift(); name !== undefined; name = names.shift()) {
    const next = path.join(real, name);
    if (untrusted.some((folder) => contains(folder, next)) || links.length > MAX_LINKS) return undefined;
    if (!isLink(next)) {
      real = next;
      continue;
    }
    const target = fs.readlinkSync(next);
    links.push({ kind: 'link', path: next, target });
    names.unshift(...target.split('/'));
    if (path.isAbsolute(target)) real = '/';
  }
  return fs.existsSync(real) ? { real, links } : undefined;
}

export function readable(file: string, untrusted: string[] = []): Mount[] {
  const found = follow(file, untrusted);
  return found ? [...found.links, { kind: 'read', path: found.real }] : [];
}

export const hidden = (files: string[]): Mount[] =>
  files.flatMap((file) => realPathOf(file) ?? []).map((real) => ({ kind: 'hide', path: real }));

/** The system's programs and settings, without what is private among them. */
export function systemMounts(machine: Machine): Mount[] {
  // Service accounts have homes such as / or /usr/sbin.
  const homes = userHomesOf(machine).filter((home) => !isSystemFolder(home) && !/\/s?bin$/.test(home));
  return [
    ...SYSTEM.flatMap((folder) => readable(folder)),
    // These matter where the runner is root, who owns them.
    ...hidden([
      '/etc/shadow',
      '/etc/shadow-',
      '/etc/gshadow',
      '/etc/gshadow-',
      '/etc/ssh',
      '/etc/ssl/private',
    ]),
    ...hidden([...homes, machine.home, ...machine.secretFiles]),
  ];
}

const sourceOf = (mount: Mount): string => ('from' in mount && mount.from) || mount.path;

function inOrder(mounts: Mount[]): Mount[] {
  const ranked = mounts.toSorted((a, b) => RANK.indexOf(a.kind) - RANK.indexOf(b.kind));
  const winners = new Map(ranked.map((mount) => [mount.path, mount]));
  return [...winners.values()].sort((a, b) => a.path.length - b.path.length);
}

/** bubblewrap would follow a link on the way to a mount, and make its folders wherever that leads. */
function clearWay(outer: Mount, inner: Mount): void {
  const top = sourceOf(outer);
  const link = stepsDown(top, path.join(top, path.relative(outer.path, inner.path))).find(isLink);
  if (!link) return;
  if (outer.kind === 'scratch') return fs.rmSync(link, { force: true });
  throw new AppError('forbidden', `The sandbox cannot protect ${inner.path}, as ${link} is a link.`, {
    hint: 'Replace the link with what it leads to, or start the session with worktree.',
  });
}

/** What one mount needs below those that are there already: nothing if it would change nothing. */
function placed(mount: Mount, earlier: Mount[]): Mount[] {
  const outer = earlier.findLast((other) => other.kind !== 'link' && contains(other.path, mount.path));
  const isShown = outer?.kind === 'read' || outer?.kind === 'write';
  if (mount.kind === 'link' && isShown) return [];
  if (mount.kind === 'read' && outer?.kind === 'read' && !mount.from && !outer.from) return [];
  if (mount.kind === 'hide' && !isShown) {
    // In the temporary folder, a write to a hidden folder would seem to succeed.
    if (outer?.kind !== 'scratch' || !fs.statSync(mount.path).isDirectory()) return [];
  }
  if (outer?.kind === 'write' || (outer?.kind === 'scratch' && outer.from)) clearWay(outer, mount);
  if (outer?.kind !== 'write') return [mount];
  // A mount point cannot be renamed, so the agent cannot move a protected file to where the next turn shows it.
  const folders = stepsDown(outer.path, path.dirname(mount.path));
  return [...folders.map((folder): Mount => ({ kind: 'write', path: folder })), mount];
}

const isHiddenFile = ({ kind, path: file }: Mount): boolean =>
  kind === 'hide' && fs.statSync(file, { throwIfNoEntry: false })?.isDirectory() === false;

function argumentsOf(mount: Mount): string[] {
  if (mount.kind === 'link') return ['--symlink', mount.target, mount.path];
  if (isHiddenFile(mount)) return ['--ro-bind', '/dev/null', mount.path];
  if (mount.kind === 'hide' || (mount.kind === 'scratch' && !mount.from)) return ['--tmpfs', mount.path];
  return [mount.kind === 'read' ? '--ro-bind' : '--bind', sourceOf(mount), mount.path];
}

/** bubblewrap's arguments for these mounts. */
export function mountArguments(mounts: Mount[]): string[] {
  const all: Mount[] = [];
  for (const mount of inOrder(mounts)) all.push(...placed(mount, all));
  const emptied = all.filter((mount) => mount.kind === 'hide' && !isHiddenFile(mount));
  return [
    ...['--dev', '/dev', '--proc', '/proc'],
    // For root, the kernel's settings are writable without any capability.
    ...['/proc/sys', '/proc/sysrq-trigger'].flatMap((file) => ['--ro-bind-try', file, file]),
    ...all.flatMap(argumentsOf),
    ...[...emptied.map((mount) => mount.path), '/'].flatMap((folder) => ['--remount-ro', folder]),
  ];
}
